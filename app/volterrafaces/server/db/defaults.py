"""The engine and the rate of a collection whose owner has chosen none. Its first face fixes them."""

from pathlib import Path

from volterrafaces.engines.registry import DEFAULT_ENGINE, default_engine, engine_class
from volterrafaces.server.db.state import CollectionState
from volterrafaces.server.db.tables import Collection


def engine_in_force(collection: Collection | CollectionState, models_dir: Path) -> str:
    """Pulling the files raises it to `hybrid`. A replica that lacks them does not lower it again."""
    follows = collection.engine_is_default and collection.engine == DEFAULT_ENGINE
    return default_engine(models_dir) if follows else collection.engine


def rate_in_force(collection: Collection | CollectionState, models_dir: Path) -> float:
    if collection.rate_is_default:
        return engine_class(engine_in_force(collection, models_dir)).default_rate
    return collection.false_match_rate


def fix_defaults(collection: Collection, engine: str) -> None:
    """`engine` is that of the model which the first face was projected with."""
    if collection.engine_is_default:
        collection.engine = engine
    if collection.rate_is_default:
        collection.false_match_rate = engine_class(collection.engine).default_rate
    collection.engine_is_default = collection.rate_is_default = False
