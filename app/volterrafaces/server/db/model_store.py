"""Models as rows: named arrays in pieces, with no pickle and no module path."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from volterrafaces.engines.base import Arrays, Model
from volterrafaces.engines.registry import create_engine, starter_for
from volterrafaces.errors import InvalidError
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.released import converted
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.imaging.types import Framing
from volterrafaces.server.db.tables import Collection, ModelArray, ModelVersion

_PIECE_BYTES = 1 << 20


def describe_model(collection: Collection, model: Model, *, learned: bool, changes: int) -> ModelVersion:
    """The model's row, with no version yet."""
    engine, known = model.engine, model.known_subjects()
    return ModelVersion(
        collection_pk=collection.pk,
        engine=engine.name,
        options=engine.options.model_dump(mode="json"),
        framing=engine.framing,
        pipeline=engine.pipeline,
        preparation=" ".join(feature.key for feature in engine.features),
        learned=learned,
        changes=changes,
        known_subjects=None if known is None else known.tolist(),
    )


def features_in_use(session: Session, collection: Collection) -> set[str]:
    """The keys of the features that the collection's engine, or a model that it keeps, reads."""
    kept = ModelVersion.collection_pk == collection.pk, ModelVersion.version.is_not(None)
    keys = set(" ".join(session.scalars(select(ModelVersion.preparation).where(*kept))).split())
    # A training that failed on the collection's options must still be able to end.
    with suppress(InvalidError):
        engine = create_engine(collection.engine, collection.options, cast(Framing, collection.framing))
        keys |= {feature.key for feature in engine.features}
    return keys


def _pieces(arrays: Arrays) -> Iterator[dict[str, Any]]:
    for name, array in arrays.items():
        data = array.tobytes()
        layout = {"name": name, "dtype": array.dtype.str, "shape": list(array.shape)}
        for piece, start in enumerate(range(0, len(data) or 1, _PIECE_BYTES)):
            yield layout | {"piece": piece, "data": data[start : start + _PIECE_BYTES]}


def write_arrays(session: Session, model_pk: int, section: str, arrays: Arrays) -> None:
    for piece in _pieces(arrays):
        session.execute(insert(ModelArray), piece | {"model_pk": model_pk, "section": section})


def _read_arrays(session: Session, model_pk: int, section: str) -> Arrays:
    query = select(ModelArray).where(ModelArray.model_pk == model_pk, ModelArray.section == section)
    pieces = defaultdict(list)
    for piece in session.scalars(query.order_by(ModelArray.piece)):
        pieces[piece.name].append(piece)
    return {
        name: np.frombuffer(bytearray().join(p.data for p in parts), parts[0].dtype).reshape(parts[0].shape)
        for name, parts in pieces.items()
    }


def read_model(session: Session, row: ModelVersion, models_dir: Path) -> tuple[Model, Calibration]:
    engine = create_engine(row.engine, row.options, cast(Framing, row.framing), models_dir)
    model = engine.load(_read_arrays(session, row.pk, "model")) if row.learned else starter_for(engine)
    if row.version == 0:
        return model, starter_calibration(model)
    arrays = _read_arrays(session, row.pk, "calibration")
    if "crowd" in arrays:
        return model, Calibration.load(arrays)
    return model, converted(arrays, model, (row.report or {}).get("subjects", 0))
