"""Stored faces as an engine's features. Each is made once, and kept under its name and version."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Engine
from volterrafaces.engines.features import Prepared, record_type
from volterrafaces.imaging.store import decode_png
from volterrafaces.imaging.types import FaceImage
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.tables import Face, FacePixels, PreparedFace, UnsortedPixels

BATCH = 500


def as_matrix(rows: Sequence[bytes]) -> Bytes:
    return np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(rows), -1)


def face_image(pixels: FacePixels | UnsortedPixels) -> FaceImage:
    if pixels.alignment is None:
        return FaceImage(decode_png(pixels.png))
    a, b, x, y = pixels.alignment
    return FaceImage(decode_png(pixels.png), (a, b, x, y))


def prepared_batches(
    db: Database, collection_pk: int, engine: Engine, faces: Sequence[int]
) -> Iterator[tuple[list[int], Prepared]]:
    """Batches of faces and their features, in order. Faces deleted meanwhile are left out."""
    features = {feature.key: feature for feature in engine.features}
    for start in range(0, len(faces), BATCH):
        batch = faces[start : start + BATCH]
        with db.read() as session:
            values = _cached(session, batch, list(features))
            lacking = [face for face in batch if any((face, key) not in values for key in features)]
            stored = session.scalars(select(FacePixels).where(FacePixels.face_pk.in_(lacking))).all()
        made: dict[tuple[int, str], bytes] = {}
        for pixels in stored:
            face, image = pixels.face_pk, face_image(pixels)
            for key, feature in features.items():
                if (face, key) not in values and (value := feature.of(image)) is not None:
                    made[face, key] = value.tobytes()
        if made:
            _keep(db, collection_pk, made)
        values |= made
        gone = set(lacking) - {pixels.face_pk for pixels in stored}
        if found := [face for face in batch if face not in gone]:
            blanks = {key: bytes(feature.dtype.itemsize) for key, feature in features.items()}
            data = bytearray().join(values.get((face, key), blanks[key]) for face in found for key in blanks)
            yield found, np.frombuffer(data, record_type(engine.features))


def insert_features(session: Session, faces: Mapping[int, FaceImage]) -> None:
    """Keep the features that have been made of newly stored faces."""
    _insert(
        session, {(pk, key): value.tobytes() for pk in faces for key, value in faces[pk].features.items()}
    )


def _insert(session: Session, values: Mapping[tuple[int, str], bytes]) -> None:
    if rows := [{"face_pk": pk, "preparation": key, "data": data} for (pk, key), data in values.items()]:
        session.connection().execute(insert(PreparedFace), rows)


def _cached(session: Session, faces: Sequence[int], keys: Sequence[str]) -> dict[tuple[int, str], bytes]:
    query = select(PreparedFace.face_pk, PreparedFace.preparation, PreparedFace.data)
    rows = session.execute(query.where(PreparedFace.face_pk.in_(faces), PreparedFace.preparation.in_(keys)))
    return {(face, key): data for face, key, data in rows}


def _keep(db: Database, collection_pk: int, made: Mapping[tuple[int, str], bytes]) -> None:
    faces, keys = (list(set(column)) for column in zip(*made, strict=True))
    with db.write() as session:
        lock_collection(session, collection_pk)
        live = set(session.scalars(select(Face.pk).where(Face.pk.in_(faces))))
        known = _cached(session, faces, keys)
        _insert(session, {at: data for at, data in made.items() if at[0] in live and at not in known})
