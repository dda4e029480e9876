"""Trainings that are cancelled or fail."""

from datetime import UTC, datetime

from sqlalchemy import select

from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import wait_for
from scripts.harness.synthetic import face, populate
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.tables import Collection as CollectionRow


def seconds_of_rest(service, collection):
    database = open_database(service.url)
    (until,) = database.first(select(CollectionRow.rest_until).where(CollectionRow.name == collection.name))
    database.close()
    return (until - datetime.now(UTC)).total_seconds()


def test_a_running_training_can_be_cancelled(service, collection):
    populate(collection, range(8))
    with service.frozen_training(collection) as job:
        active = collection.state()["model_version"]
        assert ok(collection.post(f"/trainings/{job['id']}/cancel"))["status"] == "cancelled"
    wait_for(lambda: f'"id": "{job["id"]}", "outcome": "abandoned"' in service.worker.log)
    assert collection.finished(job)["status"] == "cancelled"
    assert collection.identify(face(1, 9))["model_version"] == active
    assert collection.train()["model_version"] == active + 1


def test_a_failing_training_shows_its_cause_and_backs_off(service, collection):
    populate(collection, range(4))
    service.sql(
        "UPDATE collections SET options = '{\"retired\": 1}' WHERE name = :name", name=collection.name
    )
    ok(collection.patch(auto_train=True))
    assert "retired" in wait_for(lambda: collection.state()["last_error"])
    first_rest = seconds_of_rest(service, collection)

    witness = Collection.create(service.http, auto_train=True)
    populate(witness, [0])
    wait_for(lambda: witness.state()["model_version"] == 1)
    assert [job["status"] for job in collection.items("/trainings")] == ["failed"]
    assert collection.first(face(2, 9)) == "p2"
    assert "volterra_collections_failing 0.0" not in service.http.get("/metrics").text

    assert collection.finished(collection.start_training())["status"] == "failed"
    assert seconds_of_rest(service, collection) > 1.5 * first_rest > 0

    ok(collection.patch(options={}))
    wait_for(lambda: collection.state()["last_error"] is None)
    assert collection.state()["model_version"] == 1


def test_a_training_that_keeps_killing_its_worker_is_given_up(service, collection):
    populate(collection, range(8))
    with service.frozen_training(collection) as job:
        service.sql(
            "UPDATE trainings SET attempt = 10, crashes = 9, due_at = created_at WHERE id = :id", id=job["id"]
        )
    assert "died 10 times" in collection.finished(job)["error"]
    ok(collection.delete(), 204)


def test_the_old_model_answers_until_the_new_engine_is_ready(service, collection):
    populate(collection, range(8), range(4))
    collection.train()
    with service.frozen_training(collection):
        before = collection.identify(face(3, 9))
        ok(collection.patch(engine="volterra-paper"))
        populate(collection, [20])
        during = collection.identify(face(20, 9))
    assert during["model_version"] == before["model_version"]
    assert during["faces"][0]["candidates"][0]["subject"] == "p20"

    answers = []

    def switched():
        answers.append(collection.identify(face(20, 0)))
        return collection.items("/models")[0]["engine"] == "volterra-paper"

    wait_for(switched)
    assert {answer["faces"][0]["candidates"][0]["subject"] for answer in answers} == {"p20"}
    assert collection.first(face(20, 0)) == "p20"
