"""What SQLite needs beyond `Database`: one writer at a time, real erasure, and backups."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from volterrafaces.errors import InvalidError
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.database import WAIT_SECONDS, Database, busy
from volterrafaces.server.db.sqlite_pages import MOST_PAGES, Pages

_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "journal_size_limit = 16777216",
)
# The first with `RETURNING`.
_OLDEST_VERSION = (3, 35)
_LOCK_POLL_SECONDS = 0.002
_PAGES_A_STEP = 8192
_STEP_PATIENCE_SECONDS = 0.1


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _empty_log(connection: Connection, patience: float) -> bool:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
    blocked_by_reader = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    return not blocked_by_reader


def _pragma(connection: Connection, name: str) -> int:
    return connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()


@cache
def _compiled(query: AnySelect) -> tuple[str, list[Callable[[Any], Any] | None]]:
    """The query's text, and what turns each column's stored value into Python's."""
    dialect = sqlite.dialect(paramstyle="named")
    types = (column.type.dialect_impl(dialect) for column in query.selected_columns)
    return str(query.compile(dialect=dialect)), [each.result_processor(dialect, None) for each in types]


class SqliteDatabase(Database):
    is_local = True

    def __init__(self, url: URL, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise InvalidError(
                "sqlite_too_old",
                f"This Python has SQLite {sqlite3.sqlite_version}, and the service needs 3.35 or later. "
                "Use a newer Python build, or set VOLTERRA_DATABASE_URL to a PostgreSQL database.",
            )
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The write-ahead log takes its permissions from this file.
        if not path.exists():
            path.touch(mode=0o600)
        super().__init__(url, isolation_level=None, timeout=WAIT_SECONDS)
        event.listen(self.engine, "connect", _configure)
        self._path = path
        self._thread_lock = threading.Lock()
        self._file_lock = FileLock(f"{path}.lock", thread_local=False)

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        """Before 3.51.3, a checkpoint that races a writer can corrupt the file. One lock covers both."""
        with ExitStack() as held:
            if not self._thread_lock.acquire(timeout=WAIT_SECONDS):
                raise busy("WriterLock")
            held.callback(self._thread_lock.release)
            try:
                held.enter_context(
                    self._file_lock.acquire(timeout=WAIT_SECONDS, poll_interval=_LOCK_POLL_SECONDS)
                )
            except Timeout:
                raise busy("WriterLock") from None
            yield

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._sole_writer(), super().write() as session:
            yield session

    def look_up(self, query: AnySelect, **parameters: str | int | None) -> Sequence[Any] | None:
        """Straight from the driver. SQLAlchemy's execution would take several times as long as the query."""
        text, readers = _compiled(query)
        try:
            with closing(self._lookups.raw_connection()) as connection:
                rows = connection.execute(text, parameters).fetchall()
        except (sqlite3.Error, SQLAlchemyError):
            # This tells why.
            return super().look_up(query, **parameters)
        return (
            [read(value) if read else value for read, value in zip(readers, rows[0], strict=True)]
            if rows
            else None
        )

    def let_others_write(self) -> None:
        time.sleep(10 * _LOCK_POLL_SECONDS)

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

    @cached_property
    def _pages(self) -> Pages:
        with self.connect() as connection:
            return Pages(self._path, _pragma(connection, "page_size"))

    def scrub(self, patience: float) -> bool:
        try:
            # Two scrubs would each wait for the other to stop reading.
            with FileLock(f"{self._path}.scrub.lock", timeout=WAIT_SECONDS), self.connect() as connection:
                connection.detach()
                if _pragma(connection, "page_count") >= MOST_PAGES or _pragma(connection, "auto_vacuum"):
                    return self._rewrite(connection, patience)
                return self._search_and_wipe(connection, patience)
        except Timeout:
            return False

    def _search_and_wipe(self, connection: Connection, patience: float) -> bool:
        """Search the file for remains in steps, beside the writers, and stop them only to wipe what is found.

        A writer can carry remains to a page that has been searched. So a read transaction keeps each step's
        writes in the log, and their pages are wiped too.
        """
        suspects: set[int] = set()
        # A long reader, such as a backup, still needs the old pages.
        if not self._wipe(connection, suspects, patience):
            return False
        for step, first in enumerate(range(1, _pragma(connection, "page_count") + 1, _PAGES_A_STEP)):
            if step:
                self._wipe(connection, suspects, _STEP_PATIENCE_SECONDS)
            suspects |= self._pages.with_remains(range(first, first + _PAGES_A_STEP))
            self.let_others_write()
        return self._wipe(connection, suspects, patience)

    def _wipe(self, connection: Connection, suspects: set[int], patience: float) -> bool:
        """Empty the log, wipe its pages and the suspects, and start reading. Behind a reader, they add up."""
        with self._sole_writer():
            suspects |= self._pages.in_log()
            connection.rollback()
            if emptied := _empty_log(connection, patience):
                self._begin(connection, writes=True)
                # Another program, such as a replicator, may have written just now.
                if emptied := not self._pages.in_log():
                    self._pages.wipe(suspects)
                    suspects.clear()
                # Any commit makes the other connections drop their cached copies of the pages.
                connection.exec_driver_sql(f"PRAGMA user_version = {_pragma(connection, 'user_version')}")
                connection.commit()
            self._begin(connection, writes=False)
            _pragma(connection, "schema_version")
            return emptied

    def _rewrite(self, connection: Connection, patience: float) -> bool:
        """For a file in which `Pages` cannot tell b-tree pages from others."""
        with self._sole_writer():
            if not _empty_log(connection, patience):
                return False
            connection.exec_driver_sql("VACUUM")
            return _empty_log(connection, WAIT_SECONDS)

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
