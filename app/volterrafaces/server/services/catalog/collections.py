"""Creating, reading, changing and deleting collections."""

from datetime import timedelta
from typing import Any

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from volterrafaces.engines.registry import create_engine, default_engine, engine_class
from volterrafaces.errors import ConflictError
from volterrafaces.imaging.types import Framing
from volterrafaces.networks.files import pull_command
from volterrafaces.networks.loading import find_networks
from volterrafaces.schemas.collections import CollectionCreate, CollectionUpdate, CollectionView
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.db.changes import count_changes
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.defaults import engine_in_force, rate_in_force
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import Collection, Erasure, Face, ModelVersion, Subject, UnsortedFace
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog import erasure
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.faults import last_errors
from volterrafaces.server.services.training.trainings import enqueue


def _view(ctx: Context, session: Session, collection: Collection) -> CollectionView:
    def count(table: type[Subject | Face | UnsortedFace]) -> int:
        return session.scalar(select(func.count()).where(table.collection_pk == collection.pk)) or 0

    model = session.execute(
        select(ModelVersion.version, ModelVersion.engine, ModelVersion.known_subjects).where(
            ModelVersion.id == collection.active_model_id
        )
    ).first()
    stored = {
        name: getattr(collection, name) for name in CollectionView.model_fields if hasattr(collection, name)
    }
    engine = stored["engine"] = engine_in_force(collection, ctx.settings.models_path)
    stored["false_match_rate"] = rate_in_force(collection, ctx.settings.models_path)
    stored["last_error"] = next(iter(last_errors(ctx, session, collection)), None)
    return CollectionView(
        **stored,
        subject_count=count(Subject),
        face_count=count(Face),
        unsorted_count=count(UnsortedFace),
        active_engine=model.engine if model else engine,
        advice=_advice(ctx) if (engine, collection.framing) == ("volterra", "photos") else None,
        model_version=model.version if model else 0,
        changes_since_training=collection.changes - collection.trained_changes,
        erasure_pending=bool(session.scalar(select(exists().where(Erasure.collection_pk == collection.pk)))),
        pending=_pending(session, collection, model.known_subjects) if model and model.known_subjects else [],
    )


def _advice(ctx: Context) -> str:
    folder = ctx.settings.models_path
    step = "Set" if find_networks(folder) else f"Run `{pull_command(folder)}`, then set"
    return f"The `hybrid` engine names far more people in everyday photos. {step} the engine to `hybrid`."


def _pending(session: Session, collection: Collection, known: list[int]) -> list[str]:
    has_faces = exists().where(Face.subject_pk == Subject.pk)
    query = select(Subject.pk, Subject.name).where(
        Subject.collection_pk == collection.pk, Subject.enabled, has_faces
    )
    learned = set(known)
    return [name for pk, name in session.execute(query.order_by(Subject.pk)) if pk not in learned]


def checked_options(engine: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, in their proper types."""
    return create_engine(engine, options, "photos").options.model_dump(mode="json", exclude_unset=True)


def _chosen_options(ctx: Context, engine: str, options: dict[str, Any]) -> dict[str, Any]:
    """Nobody may choose an engine that cannot run here."""
    create_engine(engine, options, "photos", ctx.settings.models_path).check_ready()
    return checked_options(engine, options)


def create_collection(ctx: Context, request: CollectionCreate) -> CollectionView:
    engine = request.engine or default_engine(ctx.settings.models_path)
    fields = request.model_dump() | {
        "engine": engine,
        "engine_is_default": request.engine is None,
        "options": _chosen_options(ctx, engine, request.options),
        "false_match_rate": request.false_match_rate or engine_class(engine).default_rate,
        "rate_is_default": request.false_match_rate is None,
    }
    try:
        with ctx.db.write() as session:
            collection = Collection(**fields)
            session.add(collection)
            session.flush()
            audit.record(session, "collection.create", collection, collection.id)
            return _view(ctx, session, collection)
    except IntegrityError:
        raise ConflictError("collection_exists", f"There is already a collection {request.name!r}.") from None


def get_collection(ctx: Context, ref: CollectionRef) -> CollectionView:
    with ctx.db.read() as session:
        return _view(ctx, session, find_collection(session, ref))


def list_collections(ctx: Context, window: Window, only: str | None = None) -> Page[CollectionView]:
    query = select(Collection) if only is None else select(Collection).where(Collection.name == only)
    with ctx.db.read() as session:
        return paged(session, query, Collection.pk, window, lambda row: _view(ctx, session, row[0]))


def update_collection(ctx: Context, ref: CollectionRef, request: CollectionUpdate) -> CollectionView:
    given = request.model_dump(exclude_unset=True)
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        if "framing" in given:
            _set_framing(session, collection, given["framing"])
        if given.keys() & {"engine", "options"}:
            current = engine_in_force(collection, ctx.settings.models_path)
            engine = given.get("engine", current)
            options = given.get("options", collection.options if engine == current else {})
            _set_engine(session, collection, engine, _chosen_options(ctx, engine, options))
        collection.engine_is_default &= "engine" not in given
        collection.rate_is_default &= "false_match_rate" not in given
        collection.auto_train = given.get("auto_train", collection.auto_train)
        collection.false_match_rate = given.get("false_match_rate", collection.false_match_rate)
        if "keep_visits_days" in given:
            _set_keep_visits(session, collection, request.keep_visits_days)
        audit.record(session, "collection.update", collection, collection.id)
        return _view(ctx, session, collection)


def _set_keep_visits(session: Session, collection: Collection, days: float | None) -> None:
    """A visitor's face expires with their visit."""
    before, collection.keep_visits_days = collection.keep_visits_days, days
    if not days:
        erasure.erase_visits(session, collection)
    elif before and days != before:
        shift = timedelta(days=days) - timedelta(days=before)
        query: AnySelect = select(UnsortedFace.pk, UnsortedFace.expires_at)
        faces = session.execute(query.where(erasure.visitors_of(collection)))
        if moved := [{"pk": pk, "expires_at": expiry + shift} for pk, expiry in faces]:
            session.execute(update(UnsortedFace), moved)


def _set_framing(session: Session, collection: Collection, framing: Framing) -> None:
    has_faces = collection.active_model_id or erasure.has_unsorted(session, collection)
    if has_faces and framing != collection.framing:
        raise ConflictError(
            "collection_not_empty",
            f"The faces are stored as {collection.framing}, so the framing cannot change.",
        )
    collection.framing, collection.framing_inferred = framing, False


def _set_engine(session: Session, collection: Collection, engine: str, options: dict[str, Any]) -> None:
    active = session.scalar(select(ModelVersion.engine).where(ModelVersion.id == collection.active_model_id))
    undoes_rollback = collection.pinned and engine != active
    if (engine, options) == (collection.engine, collection.options) and not undoes_rollback:
        return
    collection.engine, collection.options = engine, options
    if collection.active_model_id:
        count_changes(collection)
        enqueue(session, collection, "settings")


def delete_collection(ctx: Context, ref: CollectionRef) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        audit.record(session, "collection.delete", collection, collection.id)
        erasure.erase_collection(session, collection)
        session.execute(delete(Collection).where(Collection.pk == collection.pk))
    erasure.scrub_now(ctx)
