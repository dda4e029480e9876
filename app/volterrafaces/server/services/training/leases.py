"""A worker's hold on a training job: an atomic claim, a heartbeat, and a fence around its writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, or_, select, update
from sqlalchemy.orm import Session, aliased

from volterrafaces.server.db.columns import AnySelect, now
from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.tables import Collection, Training
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.provisional import would_weaken
from volterrafaces.server.services.training.trainings import close_job, drop_unfinished_models

MAX_CRASHES = 10
_FIRST_BACKOFF_SECONDS = 15
_LONGEST_BACKOFF_SECONDS = 3600
# A worker without the networks leaves a `hybrid` job to the others this long, and an automatic one for good.
_HEAD_START = timedelta(seconds=5)


class LeaseLostError(Exception):
    """The job was cancelled, deleted with its collection, or taken over by another worker."""


@dataclass(frozen=True)
class Lease:
    pk: int
    id: str
    collection_pk: int
    attempt: int
    crashes: int

    @property
    def held(self) -> ColumnElement[bool]:
        return and_(Training.pk == self.pk, Training.attempt == self.attempt, Training.status == "running")


def _lease_end(ctx: Context) -> datetime:
    return now() + timedelta(seconds=ctx.settings.train_lease_seconds)


def _next_job(ctx: Context) -> AnySelect:
    """A running job whose worker went silent, or else the queued one that has waited longest."""
    other = aliased(Training)
    busy = exists().where(other.collection_pk == Training.collection_pk, other.status == "running")
    free = or_(Training.status == "running", ~busy)
    query = select(Training).where(Training.status.in_(("queued", "running")), Training.due_at <= now(), free)
    weakens = exists().where(Collection.pk == Training.collection_pk, would_weaken(ctx))
    can_wait = or_(
        Training.due_at > now() - _HEAD_START, and_(Training.reason == "auto", Training.status == "queued")
    )
    query = query.where(~and_(weakens, can_wait))
    return query.order_by(Training.status.desc(), Training.due_at).limit(1)


def claim(ctx: Context) -> Lease | None:
    # Most polls find nothing, and should not take the write lock to learn it.
    if ctx.db.first(_next_job(ctx)) is None:
        return None
    with ctx.db.write() as session:
        job = session.scalar(_next_job(ctx).with_for_update(skip_locked=True, of=Training))
        if job is None:
            return None
        job.crashes += job.status == "running"
        job.attempt += 1
        job.status, job.progress, job.started_at, job.due_at = "running", 0.0, now(), _lease_end(ctx)
        return Lease(job.pk, job.id, job.collection_pk, job.attempt, job.crashes)


def _update(ctx: Context, lease: Lease, **values: Any) -> bool:
    with ctx.db.write() as session:
        return (
            session.scalar(update(Training).where(lease.held).values(values).returning(Training.pk))
            is not None
        )


def renew(ctx: Context, lease: Lease, progress: float) -> bool:
    return _update(ctx, lease, progress=progress, due_at=_lease_end(ctx))


def release(ctx: Context, lease: Lease) -> None:
    """Let any worker take the job over now. The claim will count a crash, which this was not."""
    _update(ctx, lease, due_at=now(), crashes=lease.crashes - 1)


def hold(session: Session, lease: Lease) -> tuple[Collection, Training]:
    """Lock the collection and the job, if this attempt still owns it."""
    collection = lock_collection(session, lease.collection_pk)
    job = session.scalar(select(Training).where(lease.held).with_for_update())
    if collection is None or job is None:
        raise LeaseLostError
    return collection, job


@contextmanager
def fenced(ctx: Context, lease: Lease) -> Iterator[tuple[Session, Collection, Training]]:
    with ctx.db.write() as session:
        yield session, *hold(session, lease)


def succeed(ctx: Context, session: Session, collection: Collection, job: Training, changes: int) -> None:
    """Close a job that read the faces when the collection was at `changes`."""
    close_job(session, collection, job, "succeeded")
    job.progress = 1.0
    started = job.started_at or now()
    collection.trained_changes = changes
    collection.first_change_at = started if collection.changes > changes else None
    collection.rest_until = now() + (now() - started) * (1 / ctx.settings.train_time_share - 1)
    collection.failures, collection.last_error, collection.pinned = 0, None, False


def postpone(ctx: Context, lease: Lease, cause: str) -> None:
    """Leave the job until its lease ends, with the cause on show and no crash counted."""
    with fenced(ctx, lease) as (session, collection, job):
        drop_unfinished_models(session, collection.pk)
        job.crashes, collection.last_error = lease.crashes - 1, cause


def fail(ctx: Context, lease: Lease, cause: str) -> None:
    with fenced(ctx, lease) as (session, collection, job):
        close_job(session, collection, job, "failed")
        job.error = collection.last_error = cause
        backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** min(collection.failures, 16), _LONGEST_BACKOFF_SECONDS)
        collection.failures += 1
        collection.rest_until = now() + timedelta(seconds=backoff)
