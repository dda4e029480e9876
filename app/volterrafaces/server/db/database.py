"""Transactions on SQLite and Postgres, with the same guarantees on both."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import structlog
from sqlalchemy import URL, Connection, Engine, Executable, create_engine, exc
from sqlalchemy.orm import Session

from volterrafaces.errors import InvalidError, UnavailableError
from volterrafaces.server.db.columns import AnyRow, AnySelect

log = structlog.get_logger()

WAIT_SECONDS = 30
LOOKUP_CONNECTIONS = 4

# A replica that freezes or vanishes while it holds a collection must not stop that collection for ever.
_WRITE_LIMITS = (
    f"SELECT set_config('lock_timeout', '{WAIT_SECONDS}s', true), "
    f"set_config('idle_in_transaction_session_timeout', '{2 * WAIT_SECONDS}s', true)"
)


class DatabaseError(UnavailableError):
    """The database is at fault, not the request or the job."""


_BUSY = "database_busy", "The database is too busy to take this now."


def _explained(state: str) -> tuple[str, str]:
    if state in ("SQLITE_FULL", "53100"):
        return "storage_full", "The database's disk is full."
    if state.startswith(("SQLITE_IOERR", "58")):
        return "storage_failed", "The database cannot use its disk, which may be full."
    if state.startswith(("SQLITE_BUSY", "55P03", "40")):
        return _BUSY
    if state.startswith(("SQLITE_", "25", "XX")):
        return "database_unavailable", f"The database refuses the work, with the error {state}."
    return "database_unavailable", "The database cannot be reached, or refuses the connection."


def _logged(code: str, detail: str, cause: str, state: str = "") -> DatabaseError:
    """The driver's message can quote a row, so the log gets only its type and code."""
    log.warning("database error", code=code, cause=cause, cause_code=state or None)
    return DatabaseError(code, detail)


def _unavailable(error: exc.DBAPIError) -> DatabaseError:
    state = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None) or ""
    return _logged(*_explained(state), type(error.orig).__name__, state)


def busy(cause: str = "Contention") -> DatabaseError:
    return _logged(*_BUSY, cause)


class Database:
    """Postgres as it is; `SqliteDatabase` adds what SQLite needs."""

    # Whether `first` waits for no network and no lock, so that it is quicker than a change of thread.
    is_local = False

    def __init__(self, url: URL, **connect_args: Any) -> None:
        pool = partial(
            create_engine, url, hide_parameters=True, pool_timeout=WAIT_SECONDS, connect_args=connect_args
        )
        self.engine: Engine = pool(pool_size=6, max_overflow=6, pool_pre_ping=not self.is_local)
        # One round trip a query, on connections that no waiting writer can use up.
        self._lookups: Engine = pool(
            pool_size=LOOKUP_CONNECTIONS, max_overflow=0, isolation_level="AUTOCOMMIT"
        )

    @contextmanager
    def connect(self, engine: Engine | None = None) -> Iterator[Connection]:
        try:
            with (engine or self.engine).connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise busy("PoolTimeout") from error
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            raise _unavailable(error) from error
        except exc.DataError as error:
            if getattr(error.orig, "sqlstate", None) != "22P05":
                raise
            raise InvalidError(
                "invalid_request",
                "The database's encoding lacks a character of this text. UTF8 has them all.",
            ) from error

    def first(self, statement: Executable, parameters: Mapping[str, Any] | None = None) -> AnyRow | None:
        """One query with no transaction around it."""
        with self.connect(self._lookups) as connection:
            try:
                return connection.execute(statement, parameters).first()
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            # The connection was from before a restart of the server. The next one is new.
            connection.rollback()
            return connection.execute(statement, parameters).first()

    def look_up(self, query: AnySelect, **parameters: str | int | None) -> Sequence[Any] | None:
        """As `first`, for the constant queries that every request makes."""
        return self.first(query, parameters)

    def read(self) -> AbstractContextManager[Session]:
        """A session that sees one moment of the database."""
        return self._session(writes=False)

    def write(self) -> AbstractContextManager[Session]:
        """A session that commits at the end of the block."""
        return self._session(writes=True)

    def let_others_write(self) -> None:
        """For between the transactions of a long job. Only SQLite's writers do not queue by themselves."""

    @contextmanager
    def _session(self, writes: bool) -> Iterator[Session]:
        with self.connect() as connection:
            self._begin(connection, writes)
            with Session(connection) as session:
                yield session
                if writes:
                    session.flush()
                    connection.commit()
                session.expunge_all()

    def _begin(self, connection: Connection, writes: bool) -> None:
        if writes:
            connection.exec_driver_sql(_WRITE_LIMITS)
        else:
            connection.execution_options(isolation_level="REPEATABLE READ").begin()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """A transaction in which no other process changes the schema."""
        with self.connect() as connection, connection.begin():
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('volterrafaces'))")
            yield connection

    def scrub(self, patience: float) -> bool:
        """Remove what deleted rows left in the files. False if a reader outlasts `patience` seconds.

        Postgres leaves this to its own vacuum and log retention.
        """
        return True

    def close(self) -> None:
        self._lookups.dispose()
        self.engine.dispose()
