"""What every use case works with."""

from dataclasses import dataclass
from threading import Semaphore

from volterrafaces.server.cache.model_cache import ModelCache
from volterrafaces.server.config import Settings
from volterrafaces.server.db.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    db: Database
    cache: ModelCache
    # Held while an image is decoded and searched, which bounds the memory that uploads take.
    decoding: Semaphore
