"""Databases of earlier releases, models of other pipelines, and backups."""

import lzma
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import psycopg
import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import Server, wait_for
from scripts.harness.service import Service
from scripts.harness.synthetic import face, populate
from tests.operations.freeze import FROZEN, KEY, METADATA


def answering(collection):
    """Waits out the rebuilding of an outdated model."""
    wait_for(lambda: collection.post("/identify", content=face(0, 0)).status_code != 503)
    return collection


@pytest.mark.parametrize("revision", sorted({file.name.split(".")[0] for file in FROZEN.glob("*.xz")}))
def test_a_database_of_an_earlier_release_keeps_working(tmp_path, database_url, revision):
    service = Service(tmp_path, database_url=database_url)
    frozen = FROZEN / f"{revision}.{'sqlite' if service.is_sqlite else 'postgres'}.sql.xz"
    script = lzma.decompress(frozen.read_bytes()).decode()
    if service.is_sqlite:
        service.api.data_dir.mkdir()
        with closing(sqlite3.connect(service.api.data_dir / "volterrafaces.db")) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(script)

    with service:
        untrained, trained = (answering(Collection(service.http, name)) for name in ("untrained", "trained"))
        assert untrained.subject("p0")["metadata"] == METADATA
        assert "p3" not in untrained.post("/identify", content=face(3, 0)).text
        assert (trained.state()["engine"], trained.state()["false_match_rate"]) == ("volterra-paper", 0.05)
        assert trained.items("/models")[0]["report"]["faces"] == 6
        assert trained.state()["changes_since_training"] == 1
        assert Collection(service.api.client(KEY), "trained").first(face(2, 0)) == "p2"
        for collection in (untrained, trained):
            hint = "If an engine's output changed, raise its `pipeline`."
            assert [collection.first(face(n, 1)) for n in range(3)] == ["p0", "p1", "p2"], hint
            populate(collection, [7])
            collection.train()
            assert [collection.first(face(n, 1)) for n in (0, 7)] == ["p0", "p7"]
        assert not service.faults()


def test_a_model_of_another_pipeline_never_answers_and_is_rebuilt(service, collection):
    populate(collection, range(8))
    collection.train()
    mine = "(SELECT pk FROM collections WHERE name = :name)"
    with service.frozen_training(collection) as job:
        ok(collection.post(f"/trainings/{job['id']}/cancel"))
        # As an earlier release would have left it. The new id stands for a restart, which empties the caches.
        old = collection.state()["model_version"]
        for statement in (
            f"UPDATE models SET pipeline = 0, preparation = 'old' WHERE collection_pk = {mine}",
            f"UPDATE prepared_faces SET preparation = 'old', data = :junk WHERE face_pk IN "
            f"(SELECT pk FROM faces WHERE collection_pk = {mine})",
            f"UPDATE models SET id = :id WHERE version = {old} AND collection_pk = {mine}",
            "UPDATE collections SET active_model_id = :id, pinned = true WHERE name = :name",
        ):
            service.sql(statement, name=collection.name, junk=b"junk", id=collection.name.ljust(36, "0"))
        refused(collection.post("/identify", content=face(1, 9)), 503, "model_rebuilding")
        refused(collection.try_enroll("p9", face(9, 0)), 503, "model_rebuilding")

    assert answering(collection).first(face(1, 9)) == "p1"
    assert collection.items("/trainings")[0]["reason"] == "upgrade"
    refused(collection.post(f"/models/{old}/activate"), 409, "model_outdated")


def copy_while_enrolling(service, copy):
    """A trained collection, which gives the same answers in the copy, and one that is being written to."""
    quiet, busy = Collection.create(service.http), Collection.create(service.http)
    populate(quiet, range(5))
    quiet.train()
    before = populate(busy, [0])
    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(copy)
        for person in range(1, 200):
            populate(busy, [person], [0])
            if copying.done():
                break
        copying.result()
    return quiet, busy, before


def check_restored(restored, quiet, busy, before):
    assert Collection(restored.http, quiet.name).identify(face(2, 9)) == quiet.identify(face(2, 9))
    copy = Collection(restored.http, busy.name)
    faces = copy.items("/faces")
    assert {each["id"] for each in before} <= {each["id"] for each in faces}
    assert copy.first(face(int(faces[-1]["subject"][1:]), 0)) == faces[-1]["subject"]
    copy.enroll(uuid4().hex, face(999, 0))


def test_a_backup_of_a_live_sqlite_database_can_be_served(sqlite_service, tmp_path):
    restored = Server(tmp_path, "--no-trainer")
    restored.data_dir.mkdir()
    target = restored.data_dir / "volterrafaces.db"
    state = copy_while_enrolling(
        sqlite_service, lambda: sqlite_service.api.run("backup", target).check_returncode()
    )
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    with restored:
        check_restored(restored, *state)
    assert "exists" in sqlite_service.api.run("backup", target).stderr
    assert "Cannot write" in sqlite_service.api.run("backup", tmp_path / "absent" / "copy.db").stderr


def test_a_pg_dump_of_a_live_database_can_be_served(postgres_service, postgres_url, tmp_path):
    dump = tmp_path / "faces.dump"
    command = ["pg_dump", "--format=custom", f"--file={dump}", postgres_service.url]
    state = copy_while_enrolling(postgres_service, lambda: subprocess.run(command, check=True))
    subprocess.run(
        ["pg_restore", "--no-owner", "--exit-on-error", f"--dbname={postgres_url}", dump], check=True
    )
    with Server(tmp_path, "--no-trainer", database_url=postgres_url) as restored:
        check_restored(restored, *state)
