"""Wiping the copies of deleted rows that `secure_delete` leaves in SQLite's pages."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from volterrafaces.server.db import sqlite
from volterrafaces.server.db.connect import open_database


class Table:
    """Marked rows of many sizes with an index, whose changes make SQLite move rows between pages."""

    def __init__(self, folder):
        self.folder, self.live, self._random = folder, set(), random.Random(0)
        self.db = open_database(f"sqlite:///{folder / 'rows.db'}")
        with self.db.migrating() as connection:
            connection.exec_driver_sql(
                "CREATE TABLE rows (pk INTEGER PRIMARY KEY, mark TEXT UNIQUE, data BLOB)"
            )

    def change(self, added=0, deleted=0):
        with self.db.write() as session:
            for pk in [self._random.randrange(10**11, 10**12) for _ in range(added)]:
                row = {
                    "pk": pk,
                    "mark": f"<{pk}>",
                    "data": b"<%d>" % pk * self._random.choice([1, 20, 200, 2000]),
                }
                session.execute(text("INSERT INTO rows VALUES (:pk, :mark, :data)"), row)
                self.live.add(pk)
            for pk in self._random.sample(sorted(self.live), deleted):
                session.execute(text("DELETE FROM rows WHERE pk = :pk"), {"pk": pk})
                self.live.remove(pk)

    def query(self, statement):
        with self.db.connect() as connection:
            return connection.exec_driver_sql(statement).all()

    def remains(self):
        held = b"".join(file.read_bytes() for file in self.folder.iterdir())
        return set(map(int, re.findall(rb"<(\d{12})>", held))) - self.live


def test_two_scrubs_at_once_both_finish(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_PAGES_A_STEP", 8)
    table = Table(tmp_path)
    table.change(added=200)
    with closing(table.db), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(table.db.scrub, [0.5, 0.5])) == [True, True]


@pytest.mark.parametrize("vacuuming", [False, True])
def test_a_scrub_beside_a_writer_wipes_the_deleted_rows_and_harms_no_other(tmp_path, monkeypatch, vacuuming):
    table = Table(tmp_path)
    with closing(table.db):
        if vacuuming:
            with table.db.connect() as connection:
                connection.connection.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
        table.change(added=1500)
        table.change(deleted=1000)
        table.query("PRAGMA wal_checkpoint(TRUNCATE)")
        assert table.remains()

        monkeypatch.setattr(sqlite, "_PAGES_A_STEP", 64)
        monkeypatch.setattr(table.db, "let_others_write", lambda: table.change(added=20))
        assert table.db.scrub(patience=5)
        assert not table.remains()
        # A connection that had cached the old pages does not write them back.
        table.change(added=200)
        assert not table.remains()
        assert table.query("PRAGMA integrity_check") == [("ok",)]
        rows = table.query("SELECT pk, data FROM rows")
        assert {pk for pk, data in rows if not data.replace(b"<%d>" % pk, b"")} == table.live
