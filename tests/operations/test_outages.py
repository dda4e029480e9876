"""A database that goes away and a disk that fills: a 503 with the cause, and no restart needed."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import free_port, wait_for
from scripts.harness.service import Service
from scripts.harness.synthetic import face, populate
from tests.needs import require


class PrivatePostgres:
    """A PostgreSQL that a test may crash. It refuses to run as root."""

    def __init__(self, folder, programs):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._user = "postgres" if os.geteuid() == 0 else None
        self._programs = Path(programs)
        self.own(self.folder)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def own(self, path):
        if self._user:
            shutil.chown(path, self._user)

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "--log=log", f"--options={options}", "--wait", "start")

    def crash(self):
        self._run("pg_ctl", "--mode=immediate", "--wait", "stop", check=False)


@contextmanager
def private_postgres():
    programs = shutil.which("pg_config") and subprocess.getoutput("pg_config --bindir")
    require(programs and Path(programs, "initdb").exists(), "PostgreSQL's server is not installed")
    with TemporaryDirectory() as folder:
        postgres = PrivatePostgres(folder, programs)
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.crash()


@pytest.fixture
def disk():
    """A small file system."""
    with TemporaryDirectory() as folder:
        if (
            os.geteuid()
            or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder]).returncode
        ):
            pytest.skip("mounting a small tmpfs needs root, and the right to mount")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    ballast = disk / "ballast"
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while file.write(bytes(1 << 16)):
            pass
    return ballast


def unavailable(response, code):
    assert refused(response, 503, code)["detail"]
    assert int(response.headers["retry-after"]) > 0


def test_the_service_rides_out_a_crash_of_postgres(tmp_path):
    with (
        private_postgres() as postgres,
        Service(tmp_path, database_url=postgres.url, train_lease_seconds=2) as service,
    ):
        collection = Collection.create(service.http)
        faces = populate(collection, range(8))
        key = ok(service.http.post("/v1/keys", json={"role": "identify"}), 201)["key"]
        with service.frozen_training(collection) as job:
            postgres.crash()

        for response in (
            collection.try_enroll("p9", face(9, 0)),
            collection.post("/identify", content=face(1, 9)),
            service.api.client(key).get("/v1/me"),
            service.http.get("/readyz"),
        ):
            unavailable(response, "database_unavailable")
        ok(service.http.get("/healthz"))
        assert "volterra_database_up 0.0" in service.http.get("/metrics").text
        wait_for(lambda: "worker waiting" in service.worker.log)

        postgres.start()
        ok(service.http.get("/readyz"))
        assert collection.finished(job, 60)["status"] == "succeeded"
        assert len(collection.items("/faces")) == len(faces)
        populate(collection, [9])
        assert collection.first(face(9, 9)) == "p9"
        assert not service.faults()


def ride_out_a_full_disk(service, disk):
    collection = Collection.create(service.http)
    faces = populate(collection, range(8))
    collection.train()
    shots = count(100)

    def enroll():
        shot = next(shots)
        response = collection.try_enroll(f"p{shot % 8}", face(shot % 8, shot))
        faces.extend(response.json().get("faces", []))
        return response

    with service.frozen_training(collection) as job:
        ballast = fill(disk)
        refusal = next(response for response in (enroll() for _ in range(2000)) if response.is_error)
    unavailable(refusal, "storage_full")
    assert collection.first(face(1, 9)) == "p1"
    ok(service.http.get("/readyz"))
    # Lets the worker, which goes on with its training, meet the full disk too.
    time.sleep(3)
    ballast.unlink()

    ok(enroll(), 201)
    assert collection.finished(job, 60)["status"] == "succeeded"
    assert {each["id"] for each in collection.items("/faces")} == {each["id"] for each in faces}
    assert collection.state()["last_error"] is None
    assert not service.faults()


def test_sqlite_and_the_logs_ride_out_a_full_disk(disk):
    with Service(disk, train_lease_seconds=2) as service:
        ride_out_a_full_disk(service, disk)
        assert service.sql("PRAGMA integrity_check") == [("ok",)]


def test_postgres_rides_out_a_full_disk(tmp_path, disk):
    # Only the tables are on the small disk: a Postgres with no room for its log stops, as in the test above.
    with private_postgres() as postgres:
        tables = disk / "tables"
        tables.mkdir()
        postgres.own(tables)
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            admin.execute(f"CREATE TABLESPACE small LOCATION '{tables}'")
            admin.execute("ALTER DATABASE postgres SET default_tablespace = small")
        with Service(tmp_path, database_url=postgres.url, train_lease_seconds=2) as service:
            ride_out_a_full_disk(service, disk)
