"""From a database URL to a `Database`."""

from pathlib import Path

from sqlalchemy import URL, exc, make_url

from volterrafaces.errors import InvalidError, NotFoundError
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.sqlite import SqliteDatabase


def _parse(address: str) -> tuple[URL, Path | None]:
    """The URL, and SQLite's file."""
    unusable = InvalidError(
        "invalid_settings",
        "VOLTERRA_DATABASE_URL must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME.",
    )
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise unusable from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg"), None
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url, Path(url.database)
    raise unusable


def open_database(address: str) -> Database:
    url, path = _parse(address)
    if path:
        return SqliteDatabase(url, path)
    return Database(
        url,
        # Without the timeouts, a host that vanishes would hold requests for many minutes.
        connect_timeout=5,
        tcp_user_timeout=15_000,
        keepalives_idle=5,
        keepalives_interval=5,
        # Behind PgBouncer, the next transaction may run on a connection that never saw the statement.
        prepare_threshold=None,
        # A SQL_ASCII database would otherwise hand text back as bytes.
        client_encoding="utf8",
    )


def existing_sqlite(address: str) -> SqliteDatabase:
    url, path = _parse(address)
    if path is None:
        raise InvalidError("not_sqlite", "The database is Postgres: back it up with pg_dump.")
    if not path.exists():
        raise NotFoundError("database_not_found", f"There is no database at {path}.")
    return SqliteDatabase(url, path)
