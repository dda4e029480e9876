"""Committing new faces, each with its vector in the model that is active at that moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, insert
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes
from volterrafaces.errors import ConflictError, NotFoundError, ProductError
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.types import FoundFace, Framing
from volterrafaces.schemas.faces import EnrolledFace
from volterrafaces.schemas.subjects import SubjectCreate
from volterrafaces.server.cache.live_model import LiveModel
from volterrafaces.server.db.changes import announce, count_changes
from volterrafaces.server.db.columns import new_id, now
from volterrafaces.server.db.defaults import fix_defaults
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection, subject_named
from volterrafaces.server.db.model_store import describe_model
from volterrafaces.server.db.prepared import insert_features
from volterrafaces.server.db.state import CollectionState, StaleStateError, after_pause, with_fresh_state
from volterrafaces.server.db.tables import Collection, Face, FacePixels, Subject, UnsortedFace, Vector
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.faces import face_view
from volterrafaces.server.services.catalog.subjects import add_subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.repeats import KnownFaces, fill_blanks, is_poorer
from volterrafaces.stores.base import Label, face_conflict


@dataclass(frozen=True)
class Owner:
    """A subject by `id`, or else by a tidy `name`. A new name makes a subject, with the `display_name`."""

    name: str | None = None
    id: str | None = None
    display_name: str | None = None

    def is_(self, subject: Subject) -> bool:
        return subject.id == self.id if self.id else subject.name == self.name


@dataclass(frozen=True)
class NewFace:
    """`columns` are more of its row's: `reference` and `meta`, and an import's `id` and `created_at`."""

    owner: Owner
    sha256: str
    found: FoundFace
    png: bytes
    columns: dict[str, Any] = field(default_factory=dict)
    quality: float = field(init=False)

    def __post_init__(self) -> None:
        # Now, and not under the write lock.
        object.__setattr__(self, "quality", quality_of(self.found.image))


Outcome = EnrolledFace | ProductError


def collection_changed() -> ConflictError:
    return ConflictError(
        "collection_changed", "Someone else changed the collection meanwhile. Send it again."
    )


def store_faces(
    ctx: Context, ref: CollectionRef, framing: Framing, faces: Sequence[NewFace]
) -> list[Outcome]:
    """Store faces that were read under `framing`, in one transaction."""

    def attempt(state: CollectionState) -> list[Outcome]:
        state = after_pause(ctx.db, ref, state)
        if state.framing != framing:
            raise collection_changed()
        live = ctx.cache.live(state)
        provisional = not live.model.engine.is_ready
        features = live.model.engine.prepare([face.found.image for face in faces])
        vectors = live.model.project(features)
        with ctx.db.write() as session:
            collection = find_collection(session, ref, lock=True)
            confirm_state(collection, state)
            batch = _Batch(session, collection, faces)
            outcomes = [batch.place(position) for position in range(len(faces))]
            if batch.rows:
                batch.write(live, vectors, provisional)
            return outcomes

    return with_fresh_state(ctx.db, ref, attempt)


def confirm_state(collection: Collection, state: CollectionState) -> None:
    fields = (
        "active_model_id",
        "framing",
        "engine",
        "engine_is_default",
        "options",
        "enrollment_paused_until",
    )
    if any(getattr(collection, name) != getattr(state, name) for name in fields):
        raise StaleStateError


def _model_pk(session: Session, collection: Collection, live: LiveModel) -> int:
    """The row of the model that the vectors were made with. A first face makes the starter's."""
    if live.pk is not None:
        return live.pk
    fix_defaults(collection, live.model.engine.name)
    starter = describe_model(collection, live.model, learned=False, changes=collection.changes)
    starter.version = 0
    session.add(starter)
    session.flush()
    collection.active_model_id = starter.id
    return starter.pk


def subject_for(session: Session, collection: Collection, owner: Owner) -> Subject:
    if owner.id or owner.name is None:
        return find(session, Subject, collection.pk, owner.id or "")
    return subject_named(session, collection.pk, owner.name) or add_subject(
        session, collection, SubjectCreate(name=owner.name, display_name=owner.display_name)
    )


def join_gallery(
    session: Session, collection: Collection, live: LiveModel, vectors: Mapping[int, Bytes], provisional: bool
) -> None:
    """Make newly written faces identifiable, given their vectors by `pk`."""
    shared = {"model_pk": _model_pk(session, collection, live), "provisional": provisional}
    session.connection().execute(
        insert(Vector),
        [shared | {"face_pk": pk, "data": vector.tobytes()} for pk, vector in vectors.items()],
    )
    announce(session, collection, Face.pk.in_(vectors))
    count_changes(collection, len(vectors))


def _identity(face: Face | UnsortedFace) -> dict[str, Any]:
    """What a face keeps when its row is replaced."""
    return {name: getattr(face, name) for name in ("id", "created_at", "reference", "meta")}


class _Batch:
    """The faces of one transaction. `rows` holds, by position, those that are to be written."""

    def __init__(self, session: Session, collection: Collection, faces: Sequence[NewFace]) -> None:
        self.rows: dict[int, Face] = {}
        self._session, self._collection, self._faces = session, collection, faces
        self._known = KnownFaces(session, collection.pk, {face.sha256 for face in faces})
        self._subjects: dict[Owner, Subject] = {}

    def place(self, position: int) -> Outcome:
        face = self._faces[position]
        if repeat := self._known.at(face.sha256, face.found.box):
            return self._repeat(position, *repeat)
        try:
            subject = self._subject(face.owner)
        except NotFoundError:
            return NotFoundError("subject_not_found", "The subject was deleted or merged during the upload.")
        identity = {"id": new_id(), "created_at": now(), "meta": {}}
        if unnamed := self._known.unnamed_at(face.sha256, face.found.box):
            # Enrolling an unsorted face names it, and enrolling a dismissed one overrules the dismissal.
            identity = _identity(unnamed) if isinstance(unnamed, UnsortedFace) else identity
            self._known.unnamed[face.sha256].remove(unnamed)
            self._session.delete(unnamed)
        row = self._add(position, subject, identity | face.columns)
        audit.record(self._session, "face.create", self._collection, row.id)
        return EnrolledFace(**vars(face_view(row, subject)), created=True, quality=face.quality)

    def _repeat(self, position: int, row: Face, subject: Subject) -> Outcome:
        """It succeeds, unless it is sent for someone else. A finer copy takes the stored one's place."""
        face, session = self._faces[position], self._session
        if not face.owner.is_(subject):
            return face_conflict(Label(subject.id, subject.name), row.id)
        fill_blanks(row, face.columns)
        if row not in self.rows.values() and is_poorer(session, row, face.found):
            # A new row, under the old id, so that nothing computed from the old pixels can outlive them.
            announce(session, self._collection, Face.pk == row.pk)
            session.execute(delete(Face).where(Face.pk == row.pk))
            self._known.by_hash[face.sha256].remove((row, subject))
            row = self._add(position, subject, _identity(row))
            audit.record(session, "face.update", self._collection, row.id)
        return EnrolledFace(**vars(face_view(row, subject)), created=False, quality=face.quality)

    def _subject(self, owner: Owner) -> Subject:
        if owner not in self._subjects:
            self._subjects[owner] = subject_for(self._session, self._collection, owner)
        return self._subjects[owner]

    def _add(self, position: int, subject: Subject, identity: dict[str, Any]) -> Face:
        face = self._faces[position]
        self.rows[position] = row = Face(
            collection_pk=self._collection.pk,
            subject_pk=subject.pk,
            sha256=face.sha256,
            box=list(vars(face.found.box).values()),
            detector=face.found.detector,
            **identity,
        )
        self._known.by_hash[face.sha256].append((row, subject))
        return row

    def write(self, live: LiveModel, vectors: Bytes, provisional: bool) -> None:
        session, faces = self._session, self._faces
        session.add_all(self.rows.values())
        session.flush()
        connection, new = session.connection(), [(i, row.pk) for i, row in self.rows.items()]
        connection.execute(
            insert(FacePixels),
            [
                {"face_pk": pk, "alignment": faces[i].found.image.alignment, "png": faces[i].png}
                for i, pk in new
            ],
        )
        insert_features(session, {pk: faces[i].found.image for i, pk in new})
        join_gallery(session, self._collection, live, {pk: vectors[i] for i, pk in new}, provisional)
