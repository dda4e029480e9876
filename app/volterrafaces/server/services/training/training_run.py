"""One training, from the stored faces to the activation of the new model."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from volterrafaces.core.types import Progress
from volterrafaces.engines.base import Engine, TrainingSet
from volterrafaces.engines.features import record_type
from volterrafaces.engines.registry import create_engine
from volterrafaces.imaging.types import Framing
from volterrafaces.server.db.model_store import describe_model, write_arrays
from volterrafaces.server.db.prepared import prepared_batches
from volterrafaces.server.db.tables import Collection, Erasure, Face, Subject, Training
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training import leases
from volterrafaces.server.services.training.activation import activated
from volterrafaces.server.services.training.gallery_check import replace_findings
from volterrafaces.server.services.training.leases import Lease
from volterrafaces.server.services.training.provisional import would_weaken
from volterrafaces.training.parallel import parallel_map
from volterrafaces.training.trainer import Trained, train


class _EmptiedError(Exception):
    """The collection lost its last face meanwhile, and may now have another framing."""


@dataclass(frozen=True)
class _Snapshot:
    collection: Collection
    subject_of: dict[int, int]


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + (end - start) * share)


def run_training(ctx: Context, lease: Lease, progress: Progress) -> None:
    """`progress` keeps the highest share that it is given, and raises when the training must stop."""
    while True:
        with suppress(_EmptiedError):
            return _run(ctx, lease, progress)


def _run(ctx: Context, lease: Lease, progress: Progress) -> None:
    snapshot = _read_snapshot(ctx, lease)
    before = snapshot.collection
    if before.active_model_id is None:
        with leases.fenced(ctx, lease) as (session, collection, job):
            job.model_version = 0
            leases.succeed(ctx, session, collection, job, before.changes)
        return
    engine = _engine_for(ctx, before)
    faces, data = _read_faces(ctx, snapshot, engine, _part(progress, 0, 0.1))
    with parallel_map(ctx.settings.train_threads, ctx.settings.dask_scheduler, lambda: progress(0)) as map:
        trained = train(engine, data, before.false_match_rate, map, _part(progress, 0.1, 0.85))
    del data
    engine.check_ready()
    _publish(ctx, lease, before, trained, faces, _part(progress, 0.85, 0.99))


def _engine_for(ctx: Context, collection: Collection) -> Engine:
    """Without the networks the patches stand in, but for a working model only to finish an erasure."""
    framing = cast(Framing, collection.framing)
    engine = create_engine(collection.engine, collection.options, framing, ctx.settings.models_path)
    if engine.is_ready:
        return engine
    erasing = exists().where(Erasure.collection_pk == Collection.pk, Erasure.change.is_not(None))
    if ctx.db.first(select(Collection.pk).where(Collection.pk == collection.pk, would_weaken(ctx), ~erasing)):
        engine.check_ready()
    return engine.without_networks()


def _read_snapshot(ctx: Context, lease: Lease) -> _Snapshot:
    with ctx.db.read() as session:
        collection = session.get(Collection, lease.collection_pk)
        if collection is None:
            raise leases.LeaseLostError
        query = select(Face.pk, Face.subject_pk).join(Subject).where(Face.collection_pk == collection.pk)
        # By content, so that the same faces give the same model in whatever order they arrived.
        rows = session.execute(query.where(Subject.enabled).add_columns(Face.sha256)).all()
    return _Snapshot(collection, {face: subject for face, subject, _ in sorted(rows, key=lambda row: row[2])})


def _read_faces(
    ctx: Context, snapshot: _Snapshot, engine: Engine, progress: Progress
) -> tuple[list[int], TrainingSet]:
    wanted = list(snapshot.subject_of)
    faces: list[int] = []
    rows = np.empty(len(wanted), record_type(engine.features))
    for batch, prepared in prepared_batches(ctx.db, snapshot.collection.pk, engine, wanted):
        rows[len(faces) : len(faces) + len(batch)] = prepared
        faces += batch
        progress(len(faces) / len(wanted))
    subjects = np.array([snapshot.subject_of[face] for face in faces], np.int64)
    return faces, TrainingSet(rows[: len(faces)], subjects)


def _publish(
    ctx: Context, lease: Lease, before: Collection, trained: Trained, faces: list[int], progress: Progress
) -> None:
    def guard(session: Session) -> Collection:
        collection, _ = leases.hold(session, lease)
        if collection.epoch != before.epoch:
            raise _EmptiedError
        return collection

    model = trained.model
    with ctx.db.write() as session:
        row = describe_model(guard(session), model, learned=trained.learned, changes=before.changes)
        row.provisional = before.engine == "hybrid" and row.engine != before.engine
        row.report = trained.report.model_dump(mode="json")
        session.add(row)
        session.flush()
        write_arrays(session, row.pk, "model", model.arrays() if trained.learned else {})
        write_arrays(session, row.pk, "calibration", trained.calibration.arrays())
    with activated(ctx, row, model, guard, progress) as (session, collection):
        job = session.get_one(Training, lease.pk)
        session.add(row)
        collection.last_version += 1
        row.version = job.model_version = collection.last_version
        replace_findings(session, collection, trained.findings, faces)
        leases.succeed(ctx, session, collection, job, before.changes)
