"""Storing the faces of photos that have no names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from volterrafaces.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    ProductError,
    UnauthenticatedError,
    UnavailableError,
)
from volterrafaces.imaging.digest import digest_of
from volterrafaces.imaging.quality import check_enrollable
from volterrafaces.imaging.store import encode_png
from volterrafaces.imaging.types import FoundFace, Framing
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.faces import Rejection
from volterrafaces.schemas.sorting import Intake, UnsortedView, UploadedFace
from volterrafaces.server.db.columns import new_id, now
from volterrafaces.server.db.defaults import engine_in_force
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.state import read_state
from volterrafaces.server.db.tables import (
    Collection,
    DismissedFace,
    UnsortedFace,
    UnsortedFeature,
    UnsortedPixels,
)
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.enrollment import raise_first, rejection
from volterrafaces.server.services.enrollment.face_store import collection_changed
from volterrafaces.server.services.enrollment.repeats import KnownFaces, fill_blanks
from volterrafaces.server.services.sorting.unsorted import unsorted_view


@dataclass(frozen=True)
class UnnamedPhoto:
    """`details` are its faces' `reference` and `meta`, where the caller gave them."""

    filename: str
    read: Callable[[], bytes]
    details: dict[str, Any]


@dataclass(frozen=True)
class Draft:
    """A face that is ready to be written, with further `columns` of its row."""

    sha256: str
    found: FoundFace
    png: bytes
    columns: dict[str, Any]


@dataclass(frozen=True)
class Placed:
    """What became of a draft. `face` is None if it is enrolled or dismissed, and so was left out."""

    state: Literal["created", "unsorted", "named", "dismissed"]
    face: UnsortedView | None = None


def draft_of(recognizer: Recognizer, found: FoundFace, sha256: str, **columns: Any) -> Draft:
    """Call it outside a transaction, as it may run the network. Raises if the face is unfit to enroll."""
    check_enrollable(found)
    return signed(recognizer, Draft(sha256, found, encode_png(found.image.pixels), columns))


def signed(recognizer: Recognizer, draft: Draft) -> Draft:
    signer = recognizer.signer
    signature = {"signature": signer.sign([draft.found.image]).tobytes(), "signature_key": signer.key}
    return replace(draft, columns=draft.columns | signature)


def add_unsorted(
    session: Session, collection: Collection, drafts: Sequence[Draft], limit: int
) -> list[Placed]:
    """Write those that are no repeats. The caller has locked the collection."""
    known = KnownFaces(session, collection.pk, {draft.sha256 for draft in drafts})
    placed = [_place(session, collection, known, draft) for draft in drafts]
    if any(each.state == "created" for each in placed) and unsorted_count(session, collection) > limit:
        raise too_many_unsorted(limit)
    return placed


def too_many_unsorted(limit: int) -> ConflictError:
    return ConflictError(
        "too_many_unsorted",
        f"A collection holds at most {limit:,} unsorted faces. Name, dismiss or erase some first.",
    )


def unsorted_count(session: Session, collection: Collection) -> int:
    return session.scalar(select(func.count()).where(UnsortedFace.collection_pk == collection.pk)) or 0


def _place(session: Session, collection: Collection, known: KnownFaces, draft: Draft) -> Placed:
    found = draft.found
    if named := known.at(draft.sha256, found.box):
        fill_blanks(named[0], draft.columns)
        return Placed("named")
    repeat = known.unnamed_at(draft.sha256, found.box)
    if isinstance(repeat, DismissedFace):
        return Placed("dismissed")
    if repeat:
        fill_blanks(repeat, draft.columns)
        return Placed("unsorted", unsorted_view(repeat))
    row = UnsortedFace(
        collection_pk=collection.pk,
        sha256=draft.sha256,
        box=list(vars(found.box).values()),
        detector=found.detector,
        **{"id": new_id(), "created_at": now(), "meta": {}} | draft.columns,
    )
    session.add(row)
    session.flush()
    session.add(UnsortedPixels(face_pk=row.pk, alignment=found.image.alignment, png=draft.png))
    session.add_all(
        UnsortedFeature(face_pk=row.pk, preparation=key, data=value.tobytes())
        for key, value in found.image.features.items()
    )
    known.unnamed[draft.sha256].append(row)
    # A visitor's entry would outlast their face, and a camera's key could push all others out of the log.
    if row.expires_at is None:
        audit.record(session, "unsorted.create", collection, row.id)
    return Placed("created", unsorted_view(row))


def store_unsorted(
    ctx: Context, ref: CollectionRef, framing: Framing, drafts: Sequence[Draft]
) -> list[Placed]:
    """Store faces that were read under `framing`, in one transaction."""
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        if collection.framing != framing:
            raise collection_changed()
        # So that a replica without the networks knows that these faces are grouped by them.
        collection.engine = engine_in_force(collection, ctx.settings.models_path)
        return add_unsorted(session, collection, drafts, ctx.settings.max_unsorted_faces)


def take_in(ctx: Context, ref: CollectionRef, photos: Sequence[UnnamedPhoto], min_face: int | None) -> Intake:
    """Each photo commits by itself. If none can be read or stored, the first refusal is the error."""
    intake, errors = Intake(), []
    for photo in photos:
        try:
            _take_photo(ctx, ref, photo, min_face, intake)
        except (NotFoundError, UnauthenticatedError, UnavailableError):
            raise
        except ProductError as error:
            errors.append(error.detached())
            intake.rejected.append(rejection(photo.filename, error))
    if len(errors) == len(photos):
        raise_first(errors[0], intake.rejected)
    return intake


def _take_photo(
    ctx: Context, ref: CollectionRef, photo: UnnamedPhoto, min_face: int | None, intake: Intake
) -> None:
    state = read_state(ctx.db, ref)
    recognizer, data = ctx.recognizer(state), photo.read()
    faces, sha256, drafts = recognizer.detect(data, min_face=min_face), digest_of(data), []
    with ctx.db.read() as session:
        known = KnownFaces(session, state.pk, [sha256])
    for face in faces:
        if known.at(sha256, face.box) or known.unnamed_at(sha256, face.box):
            # If it is erased meanwhile, and so stored again, the next grouping signs it.
            drafts.append(Draft(sha256, face, encode_png(face.image.pixels), photo.details))
            continue
        try:
            drafts.append(draft_of(recognizer, face, sha256, **photo.details))
        except InvalidError as error:
            intake.rejected.append(
                Rejection(filename=photo.filename, code=error.code, detail=error.detail, boxes=[face.box])
            )
    for placed in store_unsorted(ctx, ref, state.framing, drafts) if drafts else ():
        intake.named += placed.state == "named"
        intake.dismissed += placed.state == "dismissed"
        if placed.face:
            created = placed.state == "created"
            intake.faces.append(UploadedFace(**vars(placed.face), filename=photo.filename, created=created))
