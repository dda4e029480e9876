"""Enrolling uploaded images."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from sqlalchemy import select

from volterrafaces.detection.choice import Search
from volterrafaces.errors import InvalidError, ProductError, UnavailableError
from volterrafaces.imaging.digest import digest_of
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.store import encode_png
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.faces import EnrolledFace, Enrollment, Rejection
from volterrafaces.schemas.fields import subject_name
from volterrafaces.schemas.options import DetailOptions
from volterrafaces.server.db.lookup import CollectionRef, confirm, find
from volterrafaces.server.db.state import read_state
from volterrafaces.server.db.tables import Subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import NewFace, Outcome, Owner, store_faces
from volterrafaces.server.services.enrollment.repeats import earlier_face, found_again
from volterrafaces.server.services.enrollment.resemblance import note_resemblances

_BATCH = 128
_NAMES_A_QUERY = 1000


@dataclass(frozen=True)
class Upload:
    """`read` gives the bytes when they are needed, so that only one file is in memory at a time."""

    owner: Owner
    filename: str
    read: Callable[[], bytes]
    details: dict[str, Any] = field(default_factory=dict)


def details_of(options: DetailOptions, files: int) -> list[dict[str, Any]]:
    """For each file, its faces' columns `reference` and `meta`, as far as the caller gave them."""
    meta = {} if options.metadata is None else {"meta": options.metadata}
    references = options.reference * files if len(options.reference) == 1 else options.reference
    if references and len(references) != files:
        raise InvalidError(
            "invalid_request",
            f"There are {len(references)} references for {files} files. Give one for all, or one for each.",
        )
    return [meta | {"reference": reference} for reference in references] or [meta] * files


def rejection(filename: str, error: ProductError) -> Rejection:
    boxes = error.extra.get("boxes", [])
    return Rejection(filename=filename, code=error.code, detail=error.detail, boxes=boxes)


def raise_first(first: ProductError, rejected: Sequence[Rejection]) -> NoReturn:
    first.extra["rejected"] = [each.model_dump() for each in rejected]
    raise first


def owner_of(subject: str | None, subject_id: str | None, display_name: str | None = None) -> Owner:
    if (subject is None) == (subject_id is None):
        raise InvalidError(
            "subject_required", "Give either `subject`, a name that is not blank, or `subject_id`."
        )
    if subject is None and display_name:
        raise InvalidError(
            "invalid_request", "`display_name` goes with `subject`. Patch the subject to change it."
        )
    if subject is None:
        return Owner(id=subject_id and subject_id.lower())
    return Owner(name=subject_name(subject), display_name=display_name and subject_name(display_name))


def enroll(ctx: Context, ref: CollectionRef, uploads: Sequence[Upload], search: Search) -> Enrollment:
    """Enroll what can be enrolled, in one transaction. If nothing can, the first refusal is the error."""
    outcomes = list(enroll_each(ctx, ref, uploads, search, len(uploads)))
    refusals = [(u, o) for u, o in zip(uploads, outcomes, strict=True) if isinstance(o, ProductError)]
    rejected = [rejection(upload.filename, error) for upload, error in refusals]
    if len(refusals) == len(uploads):
        raise_first(refusals[0][1], rejected)
    return Enrollment(faces=[o for o in outcomes if isinstance(o, EnrolledFace)], rejected=rejected)


def enroll_each(
    ctx: Context, ref: CollectionRef, uploads: Sequence[Upload], search: Search, batch_size: int = _BATCH
) -> Iterator[Outcome]:
    """An outcome for each upload, in order. Each batch commits by itself.

    A name stands for the subject who had it at the start, or who was then made for it. So a person who is
    deleted meanwhile does not come back, and one who is renamed stays one.
    """
    state = read_state(ctx.db, ref)
    recognizer, ids = ctx.recognizer(state), _subject_ids(ctx, state.pk, {upload.owner for upload in uploads})
    for start in range(0, len(uploads), batch_size):
        batch = uploads[start : start + batch_size]
        bound = (replace(each, owner=replace(each.owner, id=ids.get(each.owner))) for each in batch)
        drafts = [_draft(ctx, state.pk, recognizer, upload, search) for upload in bound]
        new = [draft for draft in drafts if isinstance(draft, NewFace)]
        if not new:
            confirm(ctx.db, ref)
        outcomes = store_faces(ctx, ref, state.framing, new) if new else []
        note_resemblances(ctx, ref, new, outcomes)
        stored = iter(outcomes)
        for upload, draft in zip(batch, drafts, strict=True):
            outcome = next(stored) if isinstance(draft, NewFace) else draft
            if isinstance(outcome, EnrolledFace):
                ids.setdefault(upload.owner, outcome.subject_id)
            yield outcome


def _subject_ids(ctx: Context, collection_pk: int, owners: set[Owner]) -> dict[Owner, str]:
    by_name = {owner.name: owner for owner in owners if owner.name}
    names = list(by_name)
    with ctx.db.read() as session:
        ids = {owner: find(session, Subject, collection_pk, owner.id).id for owner in owners if owner.id}
        for start in range(0, len(names), _NAMES_A_QUERY):
            named = (
                Subject.collection_pk == collection_pk,
                Subject.name.in_(names[start : start + _NAMES_A_QUERY]),
            )
            ids |= {
                by_name[name]: id
                for name, id in session.execute(select(Subject.name, Subject.id).where(*named))
            }
    return ids


def _draft(
    ctx: Context, collection_pk: int, recognizer: Recognizer, upload: Upload, search: Search
) -> Outcome | NewFace:
    try:
        data = upload.read()
        sha256 = digest_of(data)
        # A crop is read faster than it is looked up.
        owner = upload.owner.id if recognizer.store.framing == "photos" and not search.box else None
        if owner and (earlier := earlier_face(ctx.db, collection_pk, sha256, owner)):
            view, stored = earlier
            face = found_again(recognizer, data, stored)
            if face is stored and not upload.details:
                return EnrolledFace(**vars(view), created=False, quality=quality_of(stored.image))
        else:
            face = recognizer.enrollable(data, search)
    except UnavailableError:
        raise
    except ProductError as error:
        return error.detached()
    return NewFace(upload.owner, sha256, face, encode_png(face.image.pixels), upload.details)
