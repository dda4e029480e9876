"""Model versions: their reports, their kernels, and going back to one."""

from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.engines.base import Model
from volterrafaces.engines.registry import engine_class
from volterrafaces.errors import ConflictError, NotFoundError
from volterrafaces.imaging.draw import draw_kernels
from volterrafaces.imaging.types import Framing
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.schemas.trainings import ModelView
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.model_store import read_model
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import Collection, ModelVersion
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.activation import activated
from volterrafaces.server.services.training.trainings import cancel_for_rollback
from volterrafaces.training.report import Report
from volterrafaces.training.verdict import at_rate


def _report(row: ModelVersion, rate: float) -> Report | None:
    if row.report is None:
        return None
    return at_rate(Report.model_validate(row.report), rate, cast(Framing, row.framing))


def _view(collection: Collection, row: ModelVersion) -> ModelView:
    return ModelView(
        version=row.version or 0,
        active=row.id == collection.active_model_id,
        engine=row.engine,
        options=row.options,
        learned=row.learned,
        pipeline_version=row.pipeline,
        created_at=row.created_at,
        report=_report(row, collection.false_match_rate),
    )


def _versions(collection: Collection) -> AnySelect:
    return select(ModelVersion).where(
        ModelVersion.collection_pk == collection.pk, ModelVersion.version.is_not(None)
    )


def _find_version(session: Session, collection: Collection, version: int) -> ModelVersion:
    row = session.scalar(_versions(collection).where(ModelVersion.version == version))
    if row is None:
        raise NotFoundError("model_not_found", f"The collection does not keep a model version {version}.")
    return row


def _load(ctx: Context, ref: CollectionRef, version: int) -> tuple[ModelVersion, Model]:
    with ctx.db.read() as session:
        row = _find_version(session, find_collection(session, ref), version)
        if row.pipeline != engine_class(row.engine).pipeline:
            raise ConflictError(
                "model_outdated", f"Version {version} is from another release, and cannot be used."
            )
        return row, read_model(session, row, ctx.settings.models_path)[0]


def list_models(ctx: Context, ref: CollectionRef, window: Window) -> Page[ModelView]:
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        versions = _versions(collection)
        return paged(session, versions, ModelVersion.pk, window, lambda row: _view(collection, row[0]), True)


def get_model(ctx: Context, ref: CollectionRef, version: int) -> ModelView:
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        return _view(collection, _find_version(session, collection, version))


def kernels_png(ctx: Context, ref: CollectionRef, version: int) -> bytes:
    row, model = _load(ctx, ref, version)
    kernels = model.kernel_pictures()
    if kernels is None:
        raise NotFoundError("no_kernels", f"A {row.engine} model has no kernels to show.")
    return draw_kernels(kernels)


def activate_model(ctx: Context, ref: CollectionRef, version: int) -> ModelView:
    """Answer with this version, for today's faces, until a later request or an erasure trains a new one."""
    row, model = _load(ctx, ref, version)

    def guard(session: Session) -> Collection:
        collection = find_collection(session, ref, lock=True)
        if _find_version(session, collection, version).pk != row.pk:
            raise NotFoundError("model_not_found", f"Version {version} was dropped meanwhile.")
        return collection

    with activated(ctx, row, model, guard) as (session, collection):
        collection.pinned = True
        cancel_for_rollback(session, collection)
        audit.record(session, "model.activate", collection, row.id, str(version))
        return _view(collection, row)
