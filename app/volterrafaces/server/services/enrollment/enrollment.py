"""Enrolling uploaded images."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from volterrafaces.errors import InvalidError, ProductError, UnavailableError
from volterrafaces.imaging.quality import check_enrollable
from volterrafaces.imaging.store import encode_png
from volterrafaces.schemas.faces import EnrolledFace, Enrollment, Rejection
from volterrafaces.schemas.fields import subject_name
from volterrafaces.server.db.lookup import CollectionRef, find
from volterrafaces.server.db.state import CollectionState, read_state
from volterrafaces.server.db.tables import Subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import (
    FramingChangedError,
    NewFace,
    Outcome,
    Owner,
    faces_by_hash,
    repeated,
    store_faces,
)
from volterrafaces.server.services.recognition.uploads import Pick, only_face, sight


@dataclass(frozen=True)
class Upload:
    """`read` gives the bytes when they are needed, so that only one file is in memory at a time."""

    owner: Owner
    filename: str
    read: Callable[[], bytes]


def owner_of(subject: str | None, subject_id: str | None) -> Owner:
    if (subject is None) == (subject_id is None):
        raise InvalidError(
            "subject_required", "Give either `subject`, a name that is not blank, or `subject_id`."
        )
    return Owner(id=subject_id) if subject is None else Owner(name=subject_name(subject))


def enroll(
    ctx: Context, ref: CollectionRef, uploads: Sequence[Upload], pick: Pick | None = None
) -> Enrollment:
    """Enroll what can be enrolled. If nothing can, the first refusal is the error."""
    outcomes = enroll_each(ctx, ref, uploads, pick)
    refusals = [(u, o) for u, o in zip(uploads, outcomes, strict=True) if isinstance(o, ProductError)]
    rejected = [
        Rejection(
            filename=upload.filename, code=error.code, detail=error.detail, boxes=error.extra.get("boxes", [])
        )
        for upload, error in refusals
    ]
    if len(refusals) == len(uploads):
        first = refusals[0][1]
        first.extra["rejected"] = [rejection.model_dump() for rejection in rejected]
        raise first
    return Enrollment(faces=[o for o in outcomes if isinstance(o, EnrolledFace)], rejected=rejected)


def enroll_each(
    ctx: Context, ref: CollectionRef, uploads: Sequence[Upload], pick: Pick | None = None
) -> list[Outcome]:
    """An outcome for each upload, in order. The accepted ones are stored in one transaction."""
    while True:
        with suppress(FramingChangedError):
            return _attempt(ctx, read_state(ctx.db, ref), uploads, pick)


def _attempt(
    ctx: Context, state: CollectionState, uploads: Sequence[Upload], pick: Pick | None
) -> list[Outcome]:
    for id in {upload.owner.id for upload in uploads if upload.owner.id is not None}:
        with ctx.db.read() as session:
            find(session, Subject, state.pk, id)
    framing, inferred = state.framing, state.framing_inferred or state.framing is None
    drafts: list[Outcome | NewFace] = []
    for upload in uploads:
        try:
            data = upload.read()
            sha256 = hashlib.sha256(data).hexdigest()
            if known := _already_enrolled(ctx, state, sha256, upload.owner):
                drafts.append(known)
                continue
            sighting = sight(ctx, data, framing, inferred, pick=pick)
            face = only_face(sighting.faces)
            check_enrollable(face)
        except UnavailableError:
            raise
        except ProductError as error:
            # The traceback would keep the decoded image alive.
            drafts.append(type(error)(error.code, error.detail, **error.extra))
        else:
            framing = sighting.framing
            drafts.append(NewFace(upload.owner, sha256, face.box, face.image, encode_png(face.image.pixels)))
    new = [draft for draft in drafts if isinstance(draft, NewFace)]
    stored = iter(
        store_faces(ctx, CollectionRef(state.name, state.pk), framing, new) if new and framing else []
    )
    return [next(stored) if isinstance(draft, NewFace) else draft for draft in drafts]


def _already_enrolled(ctx: Context, state: CollectionState, sha256: str, owner: Owner) -> Outcome | None:
    """Spares a repeated photo the search for faces. A crop is read faster than it is looked up."""
    if state.framing != "photos":
        return None
    with ctx.db.read() as session:
        existing = faces_by_hash(session, state.pk, [sha256]).get(sha256)
    return repeated(existing, owner) if existing else None
