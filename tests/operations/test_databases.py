"""Databases as operators have them: old, oddly encoded, or behind a pooler."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest
from sqlalchemy import make_url

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import Server, free_port, postgres_database, wait_for
from scripts.harness.synthetic import face, populate
from tests.needs import require, require_postgres
from volterrafaces.errors import InvalidError
from volterrafaces.server.db.connect import open_database


def test_a_sqlite_that_could_not_erase_is_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(InvalidError, match=r"needs 3\.35"):
        open_database(f"sqlite:///{tmp_path / 'old.db'}")


@pytest.fixture
def pooled_url(postgres_url):
    """PgBouncer in transaction mode, taking its few connections in turn. It refuses to run as root."""
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    require(program, "pgbouncer is not installed")
    direct, port = make_url(postgres_url), free_port()
    password = f"password={direct.password}" if direct.password else ""
    pooled = direct.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)

    def answers():
        with suppress(psycopg.OperationalError), psycopg.connect(pooled):
            return True

    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host={direct.host} port={direct.port or 5432} "
            f"user={direct.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
        )
        with subprocess.Popen(
            [program, "--quiet", settings], user=None if os.geteuid() else "nobody"
        ) as pooler:
            try:
                wait_for(answers, 20)
                yield pooled
            finally:
                pooler.kill()


def lives_a_whole_life(server, name):
    collection = Collection.create(server.http, framing="crops")
    key = ok(server.http.post("/v1/keys", json={"role": "write"}), 201)["key"]
    theirs = Collection(server.client(key), collection.name)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda person: populate(theirs, [person]), range(8)))
        assert set(pool.map(theirs.first, [face(1, 9)] * 40)) == {"p1"}
    path = f"/subjects/{theirs.subject('p1')['id']}"
    ok(theirs.patch(path, name=name, metadata={name: name}))
    theirs.train()
    assert theirs.first(face(1, 9)) == name
    assert [each["metadata"] for each in theirs.items("/subjects", search=name.upper())] == [{name: name}]
    assert collection.get("/export").is_success
    ok(theirs.delete(path), 204)
    wait_for(lambda: not theirs.state()["erasure_pending"])
    assert "database error" not in server.log


def test_the_service_works_behind_pgbouncer(tmp_path, pooled_url):
    with Server(tmp_path, database_url=pooled_url, train_time_share=1) as server:
        lives_a_whole_life(server, "Zoë 山田")


def test_the_service_works_on_a_sql_ascii_database(tmp_path):
    require_postgres()
    with (
        postgres_database("SQL_ASCII") as url,
        Server(tmp_path, database_url=url, train_time_share=1) as server,
    ):
        lives_a_whole_life(server, "Zoë 山田")


def test_a_name_that_the_encoding_cannot_hold_is_refused_with_the_cause(tmp_path):
    require_postgres()
    with postgres_database("LATIN1") as url, Server(tmp_path, "--no-trainer", database_url=url) as server:
        collection = Collection(server.http, "default")
        ok(collection.post("/subjects", json={"name": "Zoë"}), 201)
        assert (
            "encoding"
            in refused(collection.post("/subjects", json={"name": "山田"}), 422, "invalid_request")["detail"]
        )
