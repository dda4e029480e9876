"""Stored faces as an engine's prepared rows, each made once."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Engine
from volterrafaces.imaging.store import decode_png
from volterrafaces.imaging.types import FaceImage
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.model_store import preparation_key
from volterrafaces.server.db.tables import Face, FacePixels, PreparedFace

BATCH = 500


def as_matrix(rows: Sequence[bytes]) -> Bytes:
    return np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(rows), -1)


def face_image(pixels: FacePixels) -> FaceImage:
    if pixels.alignment is None:
        return FaceImage(decode_png(pixels.png))
    a, b, x, y = pixels.alignment
    return FaceImage(decode_png(pixels.png), (a, b, x, y))


def prepared_batches(
    db: Database, collection_pk: int, engine: Engine, faces: Sequence[int]
) -> Iterator[tuple[list[int], Bytes]]:
    """Batches of faces and their rows, in order. Faces deleted meanwhile are left out."""
    key = preparation_key(engine)
    for start in range(0, len(faces), BATCH):
        batch = faces[start : start + BATCH]
        with db.read() as session:
            rows = _cached(session, key, batch)
            missing = [face for face in batch if face not in rows]
            stored = session.scalars(select(FacePixels).where(FacePixels.face_pk.in_(missing))).all()
        made = {pixels.face_pk: engine.prepare(face_image(pixels)).tobytes() for pixels in stored}
        if made:
            _keep(db, collection_pk, key, made)
        rows |= made
        if found := [face for face in batch if face in rows]:
            yield found, as_matrix([rows[face] for face in found])


def _cached(session: Session, key: str, faces: Sequence[int]) -> dict[int, bytes]:
    query = select(PreparedFace.face_pk, PreparedFace.data).where(PreparedFace.preparation == key)
    return dict(session.execute(query.where(PreparedFace.face_pk.in_(faces))).all())


def _keep(db: Database, collection_pk: int, key: str, rows: dict[int, bytes]) -> None:
    with db.write() as session:
        lock_collection(session, collection_pk)
        live = set(session.scalars(select(Face.pk).where(Face.pk.in_(rows))))
        wanted = live - _cached(session, key, list(rows)).keys()
        session.add_all(PreparedFace(face_pk=face, preparation=key, data=rows[face]) for face in wanted)
