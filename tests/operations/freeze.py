"""Freeze today's schema with synthetic faces in it, for the upgrade test of every later release.

Run `python -m tests.operations.freeze` at a release that adds a migration. Keep the earlier files.
"""

import hashlib
import lzma
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from scripts.harness.api_client import Collection, ok
from scripts.harness.service import temporary_service
from scripts.harness.synthetic import populate

FROZEN = Path(__file__).with_name("frozen")
KEY = "the-frozen-identify-key"
METADATA = {"floor": 3, "note": "Žofie ☃"}


def fill(service):
    untrained = Collection.create(service.http, name="untrained")
    populate(untrained, range(4), range(2))
    ok(untrained.patch(f"/subjects/{untrained.subject('p0')['id']}", metadata=METADATA))
    ok(untrained.patch(f"/subjects/{untrained.subject('p3')['id']}", enabled=False))
    trained = Collection.create(service.http, name="trained", engine="volterra-paper", false_match_rate=0.05)
    populate(trained, range(3), range(2))
    trained.train()
    ok(service.http.post("/v1/keys", json={"role": "identify", "collection": "trained"}), 201)
    service.sql("UPDATE api_keys SET sha256 = :hash", hash=hashlib.sha256(KEY.encode()).hexdigest())
    # It is a cache, and the larger part of the file.
    service.sql("DELETE FROM prepared_faces WHERE face_pk % 4 != 0")


def dump(service):
    if service.is_sqlite:
        with closing(sqlite3.connect(service.api.data_dir / "volterrafaces.db")) as connection:
            return "\n".join(connection.iterdump())
    script = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", service.url], text=True)
    return "\n".join(line for line in script.splitlines() if not line.startswith(("\\", "--")))


if __name__ == "__main__":
    FROZEN.mkdir(exist_ok=True)
    for kind in ("sqlite", "postgres"):
        with temporary_service(kind) as service:
            fill(service)
            ((revision,),) = service.sql("SELECT version_num FROM alembic_version")
            (FROZEN / f"{revision}.{kind}.sql.xz").write_bytes(lzma.compress(dump(service).encode()))
