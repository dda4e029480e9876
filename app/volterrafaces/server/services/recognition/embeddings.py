"""A face as numbers that the caller can compare."""

import numpy as np

from volterrafaces.imaging.types import FoundFace
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.state import CollectionState, with_fresh_state
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.identification import prepare_probes


def embed(ctx: Context, ref: CollectionRef, face: FoundFace) -> list[float] | None:
    """A unit vector, comparable only with others of the same model. None if the engine has no such thing."""

    def attempt(state: CollectionState) -> list[float] | None:
        model = ctx.cache.live(state, state.framing or "photos").model
        rows = model.sketch(model.project(prepare_probes(ctx, model, [face])))
        if rows is None:
            return None
        row = rows[0].astype(np.float64)
        return (row / (np.linalg.norm(row) or 1)).round(6).tolist()

    return with_fresh_state(ctx.db, ref, attempt)
