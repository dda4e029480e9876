"""What every use case works with."""

from dataclasses import dataclass, field
from functools import cached_property

from volterrafaces.engines.registry import create_engine
from volterrafaces.recognizer import Recognizer
from volterrafaces.server.cache.collection_store import CollectionStore
from volterrafaces.server.cache.model_cache import ModelCache
from volterrafaces.server.cache.sorting import SortingCache
from volterrafaces.server.config import Settings
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.defaults import rate_in_force
from volterrafaces.server.db.state import CollectionState
from volterrafaces.server.decoding import DecodingGate
from volterrafaces.stores.memory import MemoryStore


@dataclass(frozen=True)
class Context:
    settings: Settings
    db: Database
    cache: ModelCache
    decoding: DecodingGate
    sorting: SortingCache = field(default_factory=SortingCache)

    def recognizer(self, state: CollectionState) -> Recognizer:
        return Recognizer.over(
            CollectionStore(self.db, self.cache, state),
            rate_in_force(state, self.settings.models_path),
            self.decoding,
        )

    @cached_property
    def detector(self) -> Recognizer:
        """For finding the faces of a photo, outside any collection."""
        engine = create_engine("volterra", {}, "photos", self.settings.models_path)
        return Recognizer.over(MemoryStore(engine), gate=self.decoding)
