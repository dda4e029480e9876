"""Many collections, in each of which people keep joining and leaving."""

import time
from collections import deque
from itertools import count

from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import wait_for
from scripts.harness.synthetic import face, populate

_MEMBERS = 3
_SHOTS = range(2)
_UNSETTLED = "SELECT 1 FROM collections WHERE changes > trained_changes UNION ALL SELECT 1 FROM erasures"


class Churn:
    def __init__(self, service, collections):
        self._service = service
        self._people = count()
        self._members = {
            Collection.create(service.http, auto_train=True): deque() for _ in range(collections)
        }
        for collection in self._members:
            for _ in range(_MEMBERS):
                self._join(collection)

    def _join(self, collection):
        person = next(self._people)
        self._members[collection].append((person, populate(collection, [person], _SHOTS)[0]["subject_id"]))

    def round(self, seconds):
        """Somebody joins and somebody leaves each collection, and then all must get trained by themselves."""
        before = {collection: collection.state()["model_version"] for collection in self._members}
        for collection, members in self._members.items():
            self._join(collection)
            ok(collection.delete(f"/subjects/{members.popleft()[1]}"), 204)
        wait_for(lambda: not self._service.sql(_UNSETTLED) or time.sleep(0.5), seconds)
        for collection, members in self._members.items():
            newest = members[-1][0]
            answer = collection.identify(face(newest, 0))
            assert answer["model_version"] > before[collection]
            assert answer["faces"][0]["candidates"][0]["subject"] == f"p{newest}"
        assert not self._service.faults()

    def database_bytes(self):
        if self._service.is_sqlite:
            return sum(file.stat().st_size for file in self._service.api.data_dir.iterdir())
        return self._service.sql("SELECT pg_database_size(current_database())")[0][0]
