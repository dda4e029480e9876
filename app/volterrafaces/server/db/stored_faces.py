"""Enrolled and unsorted faces as the library's, with the features that are kept of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from volterrafaces.engines.base import Engine
from volterrafaces.imaging.types import Box, FoundFace
from volterrafaces.server.db.columns import AnyRow
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.prepared import face_image
from volterrafaces.server.db.tables import (
    Face,
    FacePixels,
    PreparedFace,
    UnsortedFace,
    UnsortedFeature,
    UnsortedPixels,
)

_BATCH = 64


class FaceTables(NamedTuple):
    faces: type[Face | UnsortedFace]
    pixels: type[FacePixels | UnsortedPixels]
    features: type[PreparedFace | UnsortedFeature]


ENROLLED = FaceTables(Face, FacePixels, PreparedFace)
UNSORTED = FaceTables(UnsortedFace, UnsortedPixels, UnsortedFeature)


def stored_batches(
    db: Database, tables: FaceTables, engine: Engine, pks: Sequence[int]
) -> Iterator[dict[int, FoundFace]]:
    """A few faces at a time, by `pk`. Faces deleted meanwhile are left out."""
    faces, pixels, features = tables
    types = {feature.key: feature.dtype for feature in engine.features}
    for start in range(0, len(pks), _BATCH):
        batch = pks[start : start + _BATCH]
        with db.read() as session:
            stored: Sequence[AnyRow] = session.execute(
                select(faces.box, pixels)
                .join_from(faces, pixels)
                .where(faces.pk.in_(batch))
                .order_by(faces.pk)
            ).all()
            kept = select(features.face_pk, features.preparation, features.data)
            values = session.execute(kept.where(features.face_pk.in_(batch))).all()
        found = {row.face_pk: FoundFace(Box(*box), face_image(row)) for box, row in stored}
        for pk, key, data in values:
            if key in types:
                found[pk].image.features[key] = np.frombuffer(data, types[key])[0]
        if found:
            yield found


def stored_faces(
    db: Database, tables: FaceTables, engine: Engine, pks: Sequence[int]
) -> Iterator[tuple[int, FoundFace]]:
    for batch in stored_batches(db, tables, engine, pks):
        yield from batch.items()
