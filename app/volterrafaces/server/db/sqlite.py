"""What SQLite needs beyond `Database`: one writer at a time, real erasure, and backups."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.orm import Session

from volterrafaces.server.db.database import WAIT_SECONDS, Database, busy

_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "journal_size_limit = 16777216",
)
# In seconds. Giving up then would waste the rewrite.
_PATIENCE_AFTER_REWRITE = 5


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _empty_log(connection: Connection, patience: float) -> bool:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
    blocked_by_reader = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    return not blocked_by_reader


class SqliteDatabase(Database):
    is_local = True

    def __init__(self, url: URL, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The write-ahead log takes its permissions from this file.
        if not path.exists():
            path.touch(mode=0o600)
        super().__init__(url, isolation_level=None, timeout=WAIT_SECONDS)
        event.listen(self.engine, "connect", _configure)
        self._thread_lock = threading.Lock()
        self._file_lock = FileLock(f"{path}.lock", thread_local=False)

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        """Before 3.51.3, a checkpoint that races a writer can corrupt the file. One lock covers both."""
        with ExitStack() as held:
            if not self._thread_lock.acquire(timeout=WAIT_SECONDS):
                raise busy()
            held.callback(self._thread_lock.release)
            try:
                held.enter_context(self._file_lock.acquire(timeout=WAIT_SECONDS, poll_interval=0.002))
            except Timeout:
                raise busy() from None
            yield

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._sole_writer(), super().write() as session:
            yield session

    def _begin(self, connection: Connection, writes: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self._sole_writer(), self.connect() as connection:
            # A vector is a few kilobytes, and would waste much of a default page.
            connection.exec_driver_sql("PRAGMA page_size = 16384")
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # A batch migration drops and remakes a table, which would cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.detach()
            self._begin(connection, writes=True)
            yield connection
            connection.commit()

    def scrub(self, patience: float) -> bool:
        """Rewrite the file and empty the log.

        `secure_delete` is not enough: rebalancing a page leaves copies of live rows in its free space, and
        those copies outlast the rows.
        """
        with self._sole_writer(), self.connect() as connection:
            connection.detach()
            # Behind a long reader, such as a backup, each try would add a copy of the database to the log.
            if not _empty_log(connection, patience):
                return False
            try:
                connection.exec_driver_sql("VACUUM")
            finally:
                # A rewrite that ran out of room must give the room back.
                emptied = _empty_log(connection, _PATIENCE_AFTER_REWRITE)
            return emptied

    def backup(self, target: Path) -> None:
        """Write a consistent copy while others go on reading and writing."""
        partial = target.with_name(f"{target.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        try:
            with self.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
