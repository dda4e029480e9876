"""Two APIs and two workers that share nothing but Postgres."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import wait_for
from scripts.harness.service import Service
from scripts.harness.synthetic import face, populate


@pytest.fixture(scope="module")
def second(postgres_service, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("second"), database_url=postgres_service.url) as running:
        wait_for(lambda: "worker started" in running.worker.log)
        yield running


@pytest.fixture
def pair(postgres_service, second):
    """One collection, as each replica serves it."""
    here = Collection.create(postgres_service.http)
    return here, Collection(second.http, here.name)


def candidates(collection, image):
    return [each["subject"] for each in collection.face(image, top_k=100)["candidates"]]


def test_a_write_on_one_replica_is_seen_by_the_next_read_on_the_other(pair):
    here, there = pair
    assert candidates(there, face(0, 9)) == []
    for person in range(6):
        populate(here, [person])
        assert there.first(face(person, 9)) == f"p{person}"
        here, there = there, here
    path = {n: f"/subjects/{here.subject(f'p{n}')['id']}" for n in range(6)}

    ok(here.patch(path[0], name="renamed"))
    assert there.first(face(0, 9)) == "renamed"
    ok(here.patch(path[1], enabled=False))
    assert "p1" not in candidates(there, face(1, 9))
    refused(there.post(f"{path[1]}/merge", json={"into": here.subject("p3")["id"]}), 409, "enabled_differs")
    ok(here.post(f"{path[2]}/merge", json={"into": here.subject("p3")["id"]}))
    assert there.first(face(2, 9)) == "p3"
    version = here.train()["model_version"]
    assert there.identify(face(4, 9)) == here.identify(face(4, 9))
    assert there.identify(face(4, 9))["model_version"] == version
    ok(here.post("/models/0/activate"))
    assert there.identify(face(4, 9))["model_version"] == 0
    ok(here.delete(path[4]), 204)
    assert "p4" not in candidates(there, face(4, 0))

    ok(here.delete(), 204)
    refused(there.post("/identify", content=face(5, 0)), 404, "collection_not_found")
    Collection.create(here.http, name=here.name)
    assert candidates(there, face(5, 0)) == []


def test_a_replica_that_has_missed_more_than_the_change_log_holds_loads_afresh(postgres_service, pair):
    here, there = pair
    populate(here, range(3))
    assert there.first(face(0, 9)) == "p0"
    postgres_service.sql(
        "WITH c AS (UPDATE collections SET revision = revision + 5000 WHERE name = :name RETURNING pk) "
        "UPDATE subjects SET enabled = false WHERE name = 'p0' AND collection_pk IN (SELECT pk FROM c)",
        name=here.name,
    )
    assert set(candidates(there, face(0, 9))) == {"p1", "p2"}


def test_writers_on_both_replicas_lose_nothing_while_both_workers_train(postgres_service, second, pair):
    def enroll(shot):
        collection = pair[shot % 2]
        if shot % 10 == 0:
            collection.start_training()
        # Each file goes to both replicas, as a retry would.
        return collection.enroll(f"p{shot // 2 % 6}", face(shot // 2 % 6, shot // 2))[0]

    with ThreadPoolExecutor(8) as pool:
        faces = list(pool.map(enroll, range(80)))
    here, there = pair
    there.train()
    assert sum(each["created"] for each in faces) == len({each["id"] for each in faces}) == 40
    assert (here.state()["face_count"], here.state()["subject_count"]) == (40, 6)
    assert {job["status"] for job in here.items("/trainings")} == {"succeeded"}
    assert all(here.identify(face(n, 99)) == there.identify(face(n, 99)) for n in range(6))
    assert not postgres_service.faults() + second.faults()


def test_a_worker_that_stalls_loses_its_job_and_cannot_publish_afterwards(postgres_service, second, pair):
    here, _ = pair
    populate(here, range(8))
    # With the other worker stopped, the job is certain to be the first one's.
    assert second.worker.stop() == 0
    with postgres_service.frozen_training(here) as job:
        version = here.state()["model_version"] + 1
        second.worker.start()
        assert here.finished(job, 60)["model_version"] == version
    wait_for(lambda: f'"id": "{job["id"]}", "outcome": "abandoned"' in postgres_service.worker.log)
    assert here.items("/models")[0]["version"] == version


def test_a_revoked_key_stops_working_on_every_replica(postgres_service, second):
    key = ok(postgres_service.http.post("/v1/keys", json={"role": "write"}), 201)
    clients = [service.api.client(key["key"]) for service in (postgres_service, second)]
    assert [ok(client.get("/v1/me"))["key_id"] for client in clients] == [key["id"]] * 2
    ok(second.http.delete(f"/v1/keys/{key['id']}"), 204)
    for client in clients:
        refused(client.get("/v1/me"), 401, "invalid_key")
