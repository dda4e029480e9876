"""Starting and stopping."""

import json
import socket
import stat
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import ADMIN_KEY, Process, Server, wait_for
from scripts.harness.service import frozen_training, sql, worker_of
from scripts.harness.synthetic import face, populate
from tests.operations.slow import slow_enrollment


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_sigterm_finishes_requests_and_hands_the_training_back(tmp_path, database_url):
    # A lease that outlasts the test: only a training that was handed back can finish.
    with Server(tmp_path, database_url=database_url, train_lease_seconds=3600) as server:
        collection = Collection.create(server.http)
        populate(collection, range(8))
        worker = wait_for(lambda: worker_of(server))
        with closing(slow_enrollment(collection, 9)) as slow:
            with frozen_training(collection, worker, server.database_url) as job:
                server.process.terminate()
                wait_for(lambda: not is_listening(server))
                worker.terminate()
            assert slow.finish().status == 201
        assert server.process.wait(60) == 0
        assert has_ended(worker)

        server.start()
        assert collection.finished(job, 60)["status"] == "succeeded"
        assert sql(server.database_url, "SELECT max(crashes) FROM trainings") == [(0,)]
        assert collection.first(face(9, 1)) == "p9"


def test_sigterm_answers_those_who_wait_for_a_training(tmp_path):
    with Server(tmp_path, "--no-trainer") as server:
        job = server.http.post("/v1/collections/default/trainings").headers["location"]
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as waiting:
            waiting.request("GET", f"{job}?wait=3600", headers=server.http.headers)
            ok(server.http.get(job, params={"wait": 0.2}))
            server.process.terminate()
            assert json.load(waiting.getresponse())["status"] == "queued"


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """A service with no key given, in a folder whose name means something in a URL."""
    folder = tmp_path_factory.mktemp("first")
    with Server(folder, admin_key=None, data_dir=folder / "a?b %41") as server:
        server.data_dir = server.settings["data_dir"]
        server.key = (server.data_dir / "admin.key").read_text().strip()
        server.http = server.client(server.key)
        yield server


def test_the_first_start_makes_a_private_admin_key(first_start):
    assert ok(first_start.http.get("/v1/me"))["role"] == "admin"
    refused(first_start.client(ADMIN_KEY).get("/v1/me"), 401, "invalid_key")
    assert len(first_start.key) >= 32
    assert first_start.key not in first_start.log
    assert "admin.key" in first_start.log
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in first_start.data_dir.iterdir()}
    assert {modes[name] for name in ("admin.key", "volterrafaces.db", "volterrafaces.db-wal")} == {0o600}
    assert stat.S_IMODE(first_start.data_dir.stat().st_mode) == 0o700


def test_with_default_settings_a_killed_worker_is_replaced_and_its_training_finishes(first_start):
    collection = Collection.create(first_start.http)
    populate(collection, range(8))
    worker = wait_for(lambda: worker_of(first_start))
    with frozen_training(collection, worker, f"sqlite:///{first_start.data_dir}/volterrafaces.db") as job:
        worker.kill()
    assert collection.finished(job, 60)["status"] == "succeeded"
    assert "worker restarted" in first_start.log


def test_the_worker_does_not_outlive_a_killed_service(first_start):
    worker = wait_for(lambda: worker_of(first_start))
    first_start.process.kill()
    wait_for(lambda: has_ended(worker), 30)
    first_start.kill()
    first_start.start()
    assert ok(first_start.http.get("/v1/me"))["role"] == "admin"


def test_postgres_needs_an_admin_key_from_the_environment(tmp_path, postgres_url):
    command = Process(tmp_path, database_url=postgres_url, admin_key=None)
    command.data_dir.mkdir()
    (command.data_dir / "admin.key").write_text("left over from a start on SQLite")
    result = command.run("serve")
    assert result.returncode == 1
    assert "set VOLTERRA_ADMIN_KEY" in result.stderr


def test_a_short_admin_key_is_refused_without_being_shown(tmp_path):
    result = Process(tmp_path, admin_key="too-short").run("serve")
    assert result.returncode == 1
    assert "VOLTERRA_ADMIN_KEY" in result.stderr
    assert "too-short" not in result.stderr
