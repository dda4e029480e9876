"""Committing new faces, each with its vector in the model that is active at that moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes
from volterrafaces.errors import ConflictError, ProductError
from volterrafaces.imaging.types import Box, FaceImage, Framing
from volterrafaces.schemas.faces import EnrolledFace, FaceView
from volterrafaces.schemas.subjects import SubjectCreate
from volterrafaces.server.cache.live_model import LiveModel
from volterrafaces.server.db.changes import announce, count_changes
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection, subject_named
from volterrafaces.server.db.model_store import describe_model, preparation_key
from volterrafaces.server.db.state import CollectionState, StaleStateError, with_fresh_state
from volterrafaces.server.db.tables import Collection, Face, FacePixels, PreparedFace, Subject, Vector
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.faces import face_view
from volterrafaces.server.services.catalog.subjects import add_subject
from volterrafaces.server.services.context import Context


@dataclass(frozen=True)
class Owner:
    """A subject by `id`, or by a tidy `name`, which is created if it is new."""

    name: str | None = None
    id: str | None = None

    def owns(self, face: FaceView) -> bool:
        return face.subject_id == self.id.lower() if self.id else face.subject == self.name


@dataclass(frozen=True)
class NewFace:
    """`kept` is the `id` and `created_at` of an imported face."""

    owner: Owner
    sha256: str
    box: Box
    image: FaceImage
    png: bytes
    kept: dict[str, Any] = field(default_factory=dict)


Outcome = EnrolledFace | ProductError


class FramingChangedError(Exception):
    """Another upload settled the collection's framing first, so the images must be read again."""


def faces_by_hash(session: Session, collection_pk: int, hashes: Sequence[str]) -> dict[str, FaceView]:
    query = select(Face, Subject).join_from(Face, Subject)
    rows = session.execute(query.where(Face.collection_pk == collection_pk, Face.sha256.in_(hashes)))
    return {face.sha256: face_view(face, subject) for face, subject in rows}


def repeated(existing: FaceView, owner: Owner) -> Outcome:
    """A file that is sent again succeeds, unless it is sent for someone else."""
    if owner.owns(existing):
        return EnrolledFace(**vars(existing), created=False)
    return ConflictError(
        "face_conflict",
        f"This file is already enrolled for {existing.subject!r}.",
        subject=existing.subject,
        subject_id=existing.subject_id,
        face_id=existing.id,
    )


def store_faces(
    ctx: Context, ref: CollectionRef, framing: Framing, faces: Sequence[NewFace]
) -> list[Outcome]:
    """Store faces that were read under `framing`, in one transaction."""

    def attempt(state: CollectionState) -> list[Outcome]:
        live = ctx.cache.live(state, framing)
        if state.framing not in (None, framing):
            raise FramingChangedError
        with ctx.decoding:
            prepared = np.stack([live.model.engine.prepare(face.image) for face in faces])
            vectors = live.model.project(prepared)
        with ctx.db.write() as session:
            collection = find_collection(session, ref, lock=True)
            model_pk = _confirm_model(session, collection, state, live, framing)
            outcomes, created = _insert_faces(session, collection, faces)
            if created:
                key = preparation_key(live.model.engine)
                _insert_payloads(session, created, faces, key, prepared, model_pk, vectors)
                announce(session, collection, Face.pk.in_(created.values()))
                count_changes(collection, len(created))
            return outcomes

    return with_fresh_state(ctx.db, ref, attempt)


def _confirm_model(
    session: Session, collection: Collection, state: CollectionState, live: LiveModel, framing: Framing
) -> int:
    """The row of the model that the vectors were made with. A first face makes the starter's."""
    fields = ("pk", "active_model_id", "framing", "engine", "options")
    if any(getattr(collection, name) != getattr(state, name) for name in fields):
        raise StaleStateError
    if live.pk is not None:
        return live.pk
    starter = describe_model(collection, live.model, learned=False, changes=collection.changes)
    starter.version = 0
    session.add(starter)
    session.flush()
    collection.active_model_id = starter.id
    collection.framing, collection.framing_inferred = framing, collection.framing is None
    return starter.pk


def _owner_row(session: Session, collection: Collection, owner: Owner) -> Subject:
    if owner.name is None:
        return find(session, Subject, collection.pk, owner.id or "")
    existing = subject_named(session, collection.pk, owner.name)
    return existing or add_subject(session, collection, SubjectCreate(name=owner.name))


def _insert_faces(
    session: Session, collection: Collection, faces: Sequence[NewFace]
) -> tuple[list[Outcome], dict[int, int]]:
    """Each face's outcome, and the new rows' keys by position."""
    known = faces_by_hash(session, collection.pk, [face.sha256 for face in faces])
    firsts: dict[str, int] = {}
    for position, face in enumerate(faces):
        if face.sha256 not in known:
            firsts.setdefault(face.sha256, position)
    owners = dict.fromkeys(faces[position].owner for position in firsts.values())
    subjects = {owner: _owner_row(session, collection, owner) for owner in owners}
    rows = {}
    for position in firsts.values():
        face = faces[position]
        rows[position] = Face(
            collection_pk=collection.pk,
            subject_pk=subjects[face.owner].pk,
            sha256=face.sha256,
            box=list(vars(face.box).values()),
            **face.kept,
        )
    session.add_all(rows.values())
    session.flush()
    for position, row in rows.items():
        known[row.sha256] = face_view(row, subjects[faces[position].owner])
        audit.record(session, "face.create", collection, row.id)
    outcomes = [
        EnrolledFace(**vars(known[face.sha256]), created=True)
        if position in rows
        else repeated(known[face.sha256], face.owner)
        for position, face in enumerate(faces)
    ]
    return outcomes, {position: row.pk for position, row in rows.items()}


def _insert_payloads(
    session: Session,
    created: dict[int, int],
    faces: Sequence[NewFace],
    preparation: str,
    prepared: Bytes,
    model_pk: int,
    vectors: Bytes,
) -> None:
    connection, new = session.connection(), created.items()
    connection.execute(
        insert(FacePixels),
        [{"face_pk": pk, "alignment": faces[i].image.alignment, "png": faces[i].png} for i, pk in new],
    )
    connection.execute(
        insert(PreparedFace),
        [{"face_pk": pk, "preparation": preparation, "data": prepared[i].tobytes()} for i, pk in new],
    )
    connection.execute(
        insert(Vector), [{"face_pk": pk, "model_pk": model_pk, "data": vectors[i].tobytes()} for i, pk in new]
    )
