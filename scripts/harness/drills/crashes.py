"""`kill -9` of the API and the worker in mid-work, with a check of everything after each."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count, cycle, islice
from threading import Event

import httpx
from sqlalchemy import text

from scripts.harness.api_client import Collection, ok
from scripts.harness.service import running_training, status_of
from scripts.harness.synthetic import face
from volterrafaces.server.db.connect import open_database

# The default is 15. A short lease only spares the drill the wait.
SETTINGS = {"train_lease_seconds": 3}
RECOVERY_SECONDS = 60

_PEOPLE = 8
_KILLS_A_COLLECTION = 8
_HALF_WRITTEN = "SELECT 1 FROM models WHERE version IS NULL"
_INCOMPLETE_FACES = """
    SELECT faces.id FROM faces
    JOIN collections ON collections.pk = faces.collection_pk
    LEFT JOIN models ON models.id = collections.active_model_id AND models.version IS NOT NULL
    LEFT JOIN vectors ON vectors.face_pk = faces.pk AND vectors.model_pk = models.pk
    LEFT JOIN face_pixels ON face_pixels.face_pk = faces.pk
    WHERE vectors.data IS NULL OR face_pixels.png IS NULL
"""


class Crashes:
    def __init__(self, service, seed=0):
        self.kills = Counter()
        self.half_written = 0
        self.recoveries = []
        # Each collection's faces that got a 201, by id: the person and the shot.
        self.acknowledged = {}
        self._service = service
        self._random = random.Random(seed)
        self._shots = count()

    def run(self, kills):
        moments = cycle((self._enrolling, self._training, self._activating, self._publishing))
        for number, moment in enumerate(islice(moments, kills)):
            if number % _KILLS_A_COLLECTION == 0:
                collection = self._new_collection()
            moment(collection)
            self.kills[moment.__name__.strip("_")] += 1
            self._check(collection)
        for collection in self.acknowledged:
            self._check(collection)
        assert not self._service.sql(_HALF_WRITTEN)
        assert not self._service.faults()
        if self._service.is_sqlite:
            assert self._service.sql("PRAGMA integrity_check") == [("ok",)]
        return self

    def _new_collection(self):
        collection = Collection.create(self._service.http)
        self.acknowledged[collection] = {}
        for _ in range(3 * _PEOPLE):
            self._enroll(collection)
        collection.train()
        return collection

    def _enroll(self, collection):
        shot = next(self._shots)
        person = shot % _PEOPLE
        (enrolled,) = collection.enroll(f"p{person}", face(person, shot))
        self.acknowledged[collection][enrolled["id"]] = person, shot

    def _activate(self, collection):
        version = self._random.choice(collection.items("/models"))["version"]
        assert collection.post(f"/models/{version}/activate").status_code in (200, 404)

    @contextmanager
    def _traffic(self, collection, *actions, pause=0.0):
        over = Event()

        def repeat(action):
            with suppress(httpx.TransportError):
                while not over.wait(pause):
                    action(collection)

        with ThreadPoolExecutor(len(actions)) as pool:
            running = [pool.submit(repeat, action) for action in actions]
            try:
                yield
            finally:
                over.set()
        for each in running:
            each.result()

    def _kill_api(self, collection, *actions, ends=("succeeded",)):
        job = collection.start_training()
        with self._traffic(collection, *actions):
            time.sleep(self._random.uniform(0.05, 0.5))
            self._service.api.kill()
        self._service.api.start()
        assert collection.finished(job, RECOVERY_SECONDS)["status"] in ends

    def _enrolling(self, collection):
        self._kill_api(collection, self._enroll, self._enroll)

    def _activating(self, collection):
        # A rollback cancels the training that would undo it.
        ends = "succeeded", "cancelled"
        self._kill_api(collection, self._activate, self._activate, self._enroll, ends=ends)

    def _training(self, collection):
        self._kill_worker(collection, lambda job: time.sleep(self._random.uniform(0, 0.5)))

    def _publishing(self, collection):
        def until_the_model_is_half_written(job):
            with closing(open_database(self._service.url)) as database:
                unfinished = text(
                    f"SELECT 1 FROM trainings WHERE status = 'running' AND NOT EXISTS ({_HALF_WRITTEN})"
                )
                while database.first(unfinished):
                    time.sleep(0.003)
            time.sleep(self._random.uniform(0, 0.02))

        self._kill_worker(collection, until_the_model_is_half_written)

    def _kill_worker(self, collection, wait):
        with self._traffic(collection, self._enroll, pause=0.1):
            job = running_training(collection)
            wait(job)
            self._service.worker.kill()
        killed, interrupted = time.monotonic(), status_of(collection, job) == "running"
        self.half_written += bool(self._service.sql(_HALF_WRITTEN))
        self._check(collection)
        self._service.worker.start()
        assert collection.finished(job, RECOVERY_SECONDS)["status"] == "succeeded"
        if interrupted:
            self.recoveries.append(time.monotonic() - killed)

    def _check(self, collection):
        acknowledged = self.acknowledged[collection]
        stored = {each["id"]: each["subject"] for each in collection.items("/faces", limit=1000)}
        assert all(stored.get(id) == f"p{person}" for id, (person, _) in acknowledged.items())
        assert not self._service.sql(_INCOMPLETE_FACES)
        faces = list(acknowledged.values())
        for person, shot in faces[-4:] + self._random.sample(faces, 4):
            answer = collection.identify(face(person, shot))
            assert answer["faces"][0]["candidates"][0]["subject"] == f"p{person}"
            ok(collection.get(f"/models/{answer['model_version']}"))
