"""Why a collection cannot answer as it should in this process. Replicas may differ in their files."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.errors import ProductError
from volterrafaces.server.cache.model_cache import refuse_outdated
from volterrafaces.server.db.tables import Collection, ModelVersion
from volterrafaces.server.services.context import Context
from volterrafaces.stores.fallback import fallback_warning


def _fault(ctx: Context, collection: Collection, engine: str | None, pipeline: int | None) -> str | None:
    try:
        if engine and pipeline is not None:
            refuse_outdated(engine, pipeline)
    except ProductError as error:
        return error.detail
    warning = fallback_warning(ctx.settings.models_path, collection.engine, engine or collection.engine)
    return ctx.cache.load_error(collection.active_model_id) or warning or collection.last_error


def last_errors(ctx: Context, session: Session, only: Collection | None = None) -> list[str]:
    """One for each collection that cannot answer as it should, or whose last training failed."""
    query = select(Collection, ModelVersion.engine, ModelVersion.pipeline).outerjoin(
        ModelVersion, ModelVersion.id == Collection.active_model_id
    )
    rows = session.execute(query.where(Collection.pk == only.pk) if only else query)
    return [fault for row in rows if (fault := _fault(ctx, *row))]
