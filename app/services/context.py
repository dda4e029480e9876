"""What every use case works with."""

from dataclasses import dataclass
from threading import Semaphore

from app.config import Settings
from app.db.database import Database
from app.services.replica import Replica


@dataclass(frozen=True)
class Context:
    settings: Settings
    db: Database
    replica: Replica
    # Held while an image is decoded and searched, which bounds the memory that uploads take.
    decoding: Semaphore
