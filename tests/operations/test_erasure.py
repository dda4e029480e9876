"""Erasure, seen through the API, in the tables and in the bytes of SQLite's files."""

import sqlite3
from contextlib import closing
from itertools import count
from typing import get_args
from uuid import uuid4

import numpy as np
import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import encode, orl, orl_pixels
from scripts.harness.servers import wait_for
from volterrafaces.engines.registry import EngineName

_seeds = count()
_PAYLOADS = {"face_pixels": "png", "prepared_faces": "data", "vectors": "data"}


class Person:
    """Somebody whose name and pixels are nowhere else, and the traces that the service has held of them."""

    def __init__(self, service, collection, number=40):
        self.name = f"Erased {uuid4().hex}"
        noise = np.random.default_rng(next(_seeds)).integers(-20, 21, (3, 112, 92))
        pixels = [orl_pixels(number, shot + 1) + noise[shot] for shot in range(3)]
        self.images = [encode(each.clip(0, 255).astype(np.uint8)) for each in pixels]
        self.faces = collection.enroll(self.name, *self.images)
        self.path = f"/subjects/{self.faces[0]['subject_id']}"
        note = uuid4().hex
        ok(collection.patch(self.path, metadata={"note": note}))
        self.words = {self.name.encode(), self.name.lower().encode(), note.encode()}
        self.traces = {face["id"]: {face["sha256"].encode()} for face in self.faces}
        self._service = service

    def note_traces(self):
        """Short runs from all over each payload, as the database cuts a long one into pages."""
        for id, traces in self.traces.items():
            for table, column in _PAYLOADS.items():
                query = f"SELECT {column} FROM {table} JOIN faces ON faces.pk = face_pk WHERE faces.id = :id"
                for (data,) in self._service.sql(query, id=id):
                    runs = (data[start : start + 48] for start in range(64, len(data), len(data) // 4))
                    traces.update(run for run in runs if len(set(run)) > 16)

    @property
    def everything(self):
        return self.words.union(*self.traces.values())


def found(service, traces):
    """The traces that are in SQLite's folder, or in any row on Postgres."""
    if service.is_sqlite:
        held = b"".join(file.read_bytes() for file in service.api.data_dir.rglob("*") if file.is_file())
    else:
        tables = service.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [row for (table,) in tables for row in service.sql(f"SELECT * FROM {table}")]
        held = b"".join(v if isinstance(v, bytes) else str(v).encode() for row in rows for v in row)
    return {trace for trace in traces if trace in held}


def complete(collection):
    wait_for(lambda: not collection.state()["erasure_pending"])


def versions(collection):
    return {model["version"] for model in collection.items("/models")}


def never_named(collection, person):
    return all(person.name not in collection.post("/identify", content=each).text for each in person.images)


@pytest.mark.parametrize("engine", get_args(EngineName))
def test_a_face_a_subject_and_a_collection_leave_nothing(service, engine):
    collection = Collection.create(service.http, engine=engine).enroll_orl(range(1, 5), range(1, 4))
    leaver, stayer = Person(service, collection), Person(service, collection, 39)
    leaver.note_traces()
    collection.train()
    leaver.note_traces()
    assert leaver.words <= found(service, leaver.everything) > leaver.words

    ok(collection.delete(f"/faces/{leaver.faces[0]['id']}"), 204)
    complete(collection)
    assert not found(service, leaver.traces[leaver.faces[0]["id"]])
    assert versions(collection) == {2}
    assert collection.first(leaver.images[1]) == leaver.name

    leaver.note_traces()
    with service.frozen_training(collection) as job:
        ok(collection.delete(leaver.path), 204)
        assert never_named(collection, leaver)
        assert collection.state()["erasure_pending"]
    assert collection.finished(job)["status"] == "succeeded"
    complete(collection)
    assert not found(service, leaver.everything)
    assert {(m["report"]["subjects"], m["report"]["faces"]) for m in collection.items("/models")} == {(5, 15)}
    assert never_named(collection, leaver)
    assert collection.first(stayer.images[0]) == stayer.name

    stayer.note_traces()
    ok(collection.delete(), 204)
    assert not found(service, stayer.everything)
    assert leaver.name not in service.api.log + service.worker.log


def test_a_rollback_never_brings_anybody_back(service, collection):
    collection.enroll_orl(range(1, 5))
    person = Person(service, collection)
    for _ in range(2):
        collection.train()
        person.note_traces()
    ok(collection.post("/models/1/activate"))
    person.note_traces()

    with service.frozen_training(collection):
        ok(collection.delete(person.path), 204)
        for version in (0, 2, 1):
            ok(collection.post(f"/models/{version}/activate"))
            assert never_named(collection, person)
    complete(collection)
    assert not found(service, person.everything)
    assert not collection.state()["pinned"]
    for version in (0, 1, 2):
        refused(collection.post(f"/models/{version}/activate"), 404, "model_not_found")


@pytest.mark.parametrize("what", ["the collection", "its last subject"])
def test_a_training_in_flight_cannot_outlive_what_it_learns_from(service, collection, what):
    people = [Person(service, collection, number) for number in range(1, 6)]
    for person in people:
        person.note_traces()
    key = collection.state()["id"]
    with service.frozen_training(collection):
        for path in [""] if what == "the collection" else [person.path for person in people]:
            ok(collection.delete(path), 204)
    Collection.create(service.http).train()
    wait_for(lambda: not service.sql("SELECT 1 FROM erasures"))
    assert not found(service, set().union(*(person.everything for person in people)))
    theirs = "SELECT 1 FROM models JOIN collections c ON c.pk = collection_pk WHERE c.id = :id"
    assert not service.sql(theirs, id=key)
    assert not service.faults()


def test_an_erasure_survives_the_cancelling_of_its_training(service, collection):
    person = Person(service, collection.enroll_orl(range(1, 5)))
    collection.train()
    with service.frozen_training(collection):
        ok(collection.delete(person.path), 204)
        for job in collection.items("/trainings")[:2]:
            ok(collection.post(f"/trainings/{job['id']}/cancel"))
    assert collection.state()["erasure_pending"]
    # Spares the test the rest that follows a cancellation.
    service.sql("UPDATE collections SET rest_until = created_at WHERE name = :name", name=collection.name)
    complete(collection)
    assert collection.items("/trainings")[0]["reason"] == "erasure"


def test_an_erasure_stays_pending_while_a_reader_holds_the_old_pages(sqlite_service):
    collection = Collection.create(sqlite_service.http)
    person = Person(sqlite_service, collection)
    collection.enroll("stays", orl(1, 1))
    with closing(sqlite3.connect(sqlite_service.api.data_dir / "volterrafaces.db")) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM subjects").fetchall()
        ok(collection.delete(person.path), 204)
        # The worker has tried to scrub by the time it takes the second of these.
        collection.train()
        collection.train()
        assert collection.state()["erasure_pending"]
    complete(collection)
    assert not found(sqlite_service, person.everything)
