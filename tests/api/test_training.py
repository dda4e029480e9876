import pytest
from sqlalchemy import select

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl
from scripts.harness.servers import Process, Server, wait_for
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.tables import Collection as CollectionRow
from volterrafaces.server.db.tables import ModelVersion, Vector


def vector_versions(server, collection):
    """The model version of each stored vector."""
    query = (
        select(ModelVersion.version)
        .join(Vector)
        .join(CollectionRow)
        .where(CollectionRow.name == collection.name)
    )
    database = open_database(server.database_url)
    with database.read() as session:
        versions = session.scalars(query).all()
    database.close()
    return versions


def test_a_training_makes_the_active_model_and_its_report(server, collection):
    collection.enroll_orl(range(1, 11))
    assert collection.state()["changes_since_training"] == 40

    started = collection.post("/trainings")
    assert ok(server.http.get(started.headers["location"]))["id"] == ok(started, 202)["id"]
    job = collection.finished(started.json())
    assert (job["status"], job["progress"], job["model_version"], job["error"]) == ("succeeded", 1, 1, None)
    assert collection.identify(orl(1, 9))["model_version"] == 1
    assert collection.state()["changes_since_training"] == 0
    assert vector_versions(server, collection) == [1] * 40

    trained, starter = collection.items("/models")
    assert (trained["active"], starter["active"], starter["version"]) == (True, False, 0)
    assert trained["report"]["error"]["samples"] > 0
    assert collection.get("/models/1/kernels").content.startswith(b"\x89PNG")


def test_training_on_too_little_succeeds_and_keeps_the_starter(collection):
    assert collection.train()["model_version"] == 0
    collection.enroll("ada", orl(1, 1))
    collection.train()
    assert collection.items("/models")[0]["learned"] is False
    assert collection.face(orl(1, 1))["subject"] == "ada"


def test_training_starts_by_itself_after_a_quiet_period(server):
    collection = Collection.create(server.http, auto_train=True).enroll_orl([1, 2, 3])
    wait_for(lambda: collection.state()["changes_since_training"] == 0)
    assert collection.items("/trainings")[0]["reason"] == "auto"


def test_changes_made_during_a_training_hold_in_its_model(server, collection):
    collection.enroll_orl(range(1, 21), range(1, 6))
    job = collection.start_training()
    wait_for(lambda: ok(collection.get(f"/trainings/{job['id']}"))["status"] != "queued")
    collection.enroll_orl([30, 31])
    ok(
        collection.post(
            f"/subjects/{collection.subject('s1')['id']}/merge", json={"into": collection.subject("s2")["id"]}
        )
    )
    assert collection.finished(job)["status"] == "succeeded"
    assert [collection.first(orl(person, 1)) for person in (30, 31, 1)] == ["s30", "s31", "s2"]
    assert vector_versions(server, collection) == [1] * 108


@pytest.mark.parametrize("engine", ["volterra-paper", "kdda-svm"])
def test_one_patch_switches_the_engine(collection, engine):
    collection.enroll_orl(range(1, 7), range(1, 7))
    ok(collection.patch(engine=engine))
    assert collection.first(orl(2, 1)) == "s2"
    assert collection.finished(collection.items("/trainings")[0])["status"] == "succeeded"
    assert collection.items("/models")[0]["engine"] == engine
    assert collection.face(orl(2, 1))["subject"] == "s2"
    assert sum(collection.face(orl(person, 1))["decision"] == "match" for person in range(21, 41)) <= 1

    collection.enroll_orl([9])
    assert collection.state()["pending"] == (["s9"] if engine == "kdda-svm" else [])
    collection.train()
    assert (collection.state()["pending"], collection.first(orl(9, 1))) == ([], "s9")


def test_an_older_version_keeps_later_faces_and_stays_pinned(server, collection):
    collection.enroll_orl(range(1, 5)).train()
    collection.enroll_orl([5]).train()
    assert ok(collection.post("/models/1/activate"))["active"] is True
    assert collection.identify(orl(5, 1))["model_version"] == 1
    assert collection.first(orl(5, 1)) == "s5"
    assert vector_versions(server, collection) == [1] * 20
    refused(collection.post("/models/9/activate"), 404, "model_not_found")

    ok(collection.patch(auto_train=True))
    collection.enroll_orl([6])
    witness = Collection.create(server.http, auto_train=True).enroll_orl([1])
    wait_for(lambda: witness.state()["model_version"] == 1)
    assert (collection.state()["model_version"], collection.state()["pinned"]) == (1, True)
    assert (collection.train()["model_version"], collection.state()["pinned"]) == (3, False)


def test_only_the_last_few_versions_are_kept(collection):
    collection.enroll("ada", orl(1, 1))
    for _ in range(6):
        collection.train()
    assert [model["version"] for model in collection.items("/models")] == [6, 5, 4, 3, 2]


def test_jobs_wait_for_a_worker_and_a_restart_does_not_retrain(tmp_path, database_url):
    with Server(tmp_path, "--no-trainer", database_url=database_url) as server:
        collection = Collection.create(server.http).enroll_orl(range(1, 9))
        cancelled = collection.start_training()
        assert ok(collection.post(f"/trainings/{cancelled['id']}/cancel"))["status"] == "cancelled"
        job = collection.start_training()
        assert collection.start_training()["id"] == job["id"] != cancelled["id"]
        assert collection.identify(orl(1, 9))["model_version"] == 0

        with Process(tmp_path, "worker", database_url=database_url):
            assert collection.finished(job)["status"] == "succeeded"
        refused(collection.post(f"/trainings/{job['id']}/cancel"), 409, "training_finished")
        before = collection.identify(orl(1, 9))
        server.restart()
        assert collection.identify(orl(1, 9)) == before
        assert len(collection.items("/trainings")) == 2
