"""Trainings that nobody asked for: after changes, for an erasure, and after an upgrade."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, exists, false, or_, select

from volterrafaces.engines.registry import engine_class
from volterrafaces.schemas.trainings import Reason
from volterrafaces.server.db.columns import now
from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.tables import Collection, Erasure, ModelVersion, Training
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.provisional import would_restore, would_weaken
from volterrafaces.server.services.training.trainings import OPEN, enqueue


def _conditions(ctx: Context) -> dict[Reason, ColumnElement[bool]]:
    with ctx.db.read() as session:
        engines = session.scalars(select(ModelVersion.engine).distinct()).all()
    outdated = [
        and_(ModelVersion.engine == e, ModelVersion.pipeline != engine_class(e).pipeline) for e in engines
    ]
    rested = Collection.rest_until <= now()
    quiet = Collection.last_change_at <= now() - timedelta(seconds=ctx.settings.train_quiet_seconds)
    overdue = Collection.first_change_at <= now() - timedelta(seconds=ctx.settings.train_max_wait_seconds)
    behind = Collection.changes > Collection.trained_changes
    return {
        "upgrade": and_(
            exists().where(ModelVersion.id == Collection.active_model_id, or_(false(), *outdated))
            | would_restore(ctx),
            or_(rested, Collection.failures == 0),
        ),
        # The erasure's own job failed or was cancelled.
        "erasure": and_(
            exists().where(Erasure.collection_pk == Collection.pk, Erasure.change.is_not(None)), rested
        ),
        "auto": and_(
            Collection.auto_train, ~Collection.pinned, behind, rested, or_(quiet, overdue), ~would_weaken(ctx)
        ),
    }


def queue_due_trainings(ctx: Context) -> None:
    job = exists().where(Training.collection_pk == Collection.pk, Training.status.in_(OPEN))
    # An outdated model answers nothing, so its rebuilding does not wait behind a job that is resting.
    under_way = job.where(or_(Training.status == "running", Training.due_at <= now()))
    for reason, condition in _conditions(ctx).items():
        due = select(Collection.pk).where(~under_way if reason == "upgrade" else ~job, condition)
        with ctx.db.read() as session:
            collections = session.scalars(due.order_by(Collection.first_change_at)).all()
        for pk in collections:
            with ctx.db.write() as session:
                collection = lock_collection(session, pk)
                if collection and session.scalar(due.where(Collection.pk == pk)):
                    enqueue(session, collection, reason)
