"""Training jobs as clients see them: asking for one, following it and cancelling it."""

from datetime import timedelta

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from volterrafaces.errors import ConflictError
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.schemas.trainings import Reason, Status, TrainingView
from volterrafaces.server.db.columns import now
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import Collection, ModelVersion, Training
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.leftovers import drop_leftovers

OPEN = ("queued", "running")
_KEPT_JOBS = 100
_REST_AFTER_CANCEL = timedelta(seconds=30)


def enqueue(session: Session, collection: Collection, reason: Reason) -> Training:
    """The collection's one queued job. It has yet to read the faces, so it covers every earlier change."""
    due_at = max(now(), collection.rest_until) if reason in ("auto", "erasure") else now()
    mine = Training.collection_pk == collection.pk
    job = session.scalar(select(Training).where(mine, Training.status == "queued").with_for_update())
    if job is None:
        job = Training(collection_pk=collection.pk, reason=reason, due_at=due_at)
        session.add(job)
        too_old = select(Training.pk).where(mine).order_by(Training.pk.desc()).offset(_KEPT_JOBS).limit(1)
        history = Training.pk <= too_old.scalar_subquery(), Training.status.not_in(OPEN)
        session.execute(delete(Training).where(mine, *history))
    elif job.reason == "auto" or reason == "erasure":
        job.reason = reason
    job.due_at = min(job.due_at, due_at)
    return job


def close_job(session: Session, collection: Collection, job: Training, status: Status) -> None:
    """End a job, and drop the model that it was writing or the one that it replaced."""
    if job.status == "running":
        drop_leftovers(session, collection)
    job.status, job.finished_at = status, now()


def cancel_for_rollback(session: Session, collection: Collection) -> None:
    """Cancel the open jobs, which would undo the rollback. Only an erasure's goes on."""
    overruled = Training.status.in_(OPEN), Training.reason != "erasure"
    jobs = select(Training).where(Training.collection_pk == collection.pk, *overruled)
    for job in session.scalars(jobs.with_for_update()).all():
        job.status, job.finished_at = "cancelled", now()
        audit.record(session, "training.cancel", collection, job.id)
    running = exists().where(Training.collection_pk == collection.pk, Training.status == "running")
    if not session.scalar(select(running)):
        drop_leftovers(session, collection)


def drop_unfinished_models(session: Session, collection_pk: int) -> None:
    unfinished = ModelVersion.collection_pk == collection_pk, ModelVersion.version.is_(None)
    session.execute(delete(ModelVersion).where(*unfinished))


def request_training(ctx: Context, ref: CollectionRef) -> TrainingView:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        job = enqueue(session, collection, "requested")
        audit.record(session, "training.create", collection, job.id)
        return TrainingView.model_validate(job)


def get_training(ctx: Context, ref: CollectionRef, id: str) -> TrainingView:
    with ctx.db.read() as session:
        return TrainingView.model_validate(find(session, Training, find_collection(session, ref).pk, id))


def list_trainings(ctx: Context, ref: CollectionRef, window: Window) -> Page[TrainingView]:
    with ctx.db.read() as session:
        query = select(Training).where(Training.collection_pk == find_collection(session, ref).pk)
        return paged(
            session, query, Training.pk, window, lambda row: TrainingView.model_validate(row[0]), True
        )


def cancel_training(ctx: Context, ref: CollectionRef, id: str) -> TrainingView:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        job = find(session, Training, collection.pk, id)
        session.refresh(job, with_for_update=True)
        if job.status in OPEN:
            close_job(session, collection, job, "cancelled")
            collection.rest_until = max(collection.rest_until, now() + _REST_AFTER_CANCEL)
            audit.record(session, "training.cancel", collection, job.id)
        elif job.status != "cancelled":
            raise ConflictError("training_finished", f"The training has already {job.status}.")
        return TrainingView.model_validate(job)
