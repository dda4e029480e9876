"""Whether the service as a whole is ready, and how much it holds."""

import numpy as np
from sqlalchemy import func, select

from volterrafaces.detection import faces
from volterrafaces.engines.registry import create_engine, starter_for
from volterrafaces.gallery.pairs import anonymous
from volterrafaces.imaging.types import FaceImage
from volterrafaces.server.db.migrations import refuse_newer_schema
from volterrafaces.server.db.tables import Collection, Erasure, Face, Subject, Training
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.faults import last_errors


def warm_up(ctx: Context) -> None:
    """Compile the detector's and the default engine's loops, which the first request would wait for."""
    faces.warm_up(ctx.settings.models_path)
    model = starter_for(create_engine("volterra", {}, "photos"))
    vectors = model.project(model.engine.prepare([FaceImage(np.zeros((32, 32), np.uint8))]))
    model.score(vectors, anonymous(vectors))


def check_database(ctx: Context) -> None:
    with ctx.db.connect() as connection:
        refuse_newer_schema(connection)


def totals(ctx: Context) -> dict[str, int]:
    counted = {
        "collections": select(func.count()).select_from(Collection),
        "subjects": select(func.count()).select_from(Subject),
        "faces": select(func.count()).select_from(Face),
        "trainings_queued": select(func.count()).where(Training.status == "queued"),
        "trainings_running": select(func.count()).where(Training.status == "running"),
        "erasures_pending": select(func.count()).select_from(Erasure),
    }
    with ctx.db.read() as session:
        counts = {name: session.scalar(query) or 0 for name, query in counted.items()}
        return counts | {"collections_failing": len(last_errors(ctx, session))}
