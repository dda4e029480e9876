"""What the database says about the service as a whole."""

from sqlalchemy import func, select

from app.db.migrations import refuse_newer_schema
from app.db.tables import Collection, Erasure, Face, Subject, Training
from app.services.context import Context


def check_database(ctx: Context) -> None:
    with ctx.db.connect() as connection:
        refuse_newer_schema(connection)


def totals(ctx: Context) -> dict[str, int]:
    counted = {
        "collections": select(func.count()).select_from(Collection),
        "collections_failing": select(func.count()).where(Collection.failures > 0),
        "subjects": select(func.count()).select_from(Subject),
        "faces": select(func.count()).select_from(Face),
        "trainings_queued": select(func.count()).where(Training.status == "queued"),
        "trainings_running": select(func.count()).where(Training.status == "running"),
        "erasures_pending": select(func.count()).select_from(Erasure),
    }
    with ctx.db.read() as session:
        return {name: session.scalar(query) or 0 for name, query in counted.items()}
