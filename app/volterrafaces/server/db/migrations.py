"""Bringing the schema up to date, and refusing one from the future."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from volterrafaces.errors import UnavailableError
from volterrafaces.server.db.database import Database


def alembic_config(connection: Connection | None = None) -> Config:
    package = Path(__file__).parents[2]
    packaged = package / "_migrations"
    scripts = packaged if packaged.is_dir() else package.parents[1] / "alembic"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config


@cache
def _known_revisions() -> frozenset[str]:
    return frozenset(
        script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()
    )


def refuse_newer_schema(connection: Connection) -> None:
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in _known_revisions():
        raise UnavailableError(
            "schema_too_new", f"The database has schema {revision}, from a newer release. Upgrade this one."
        )


def migrate(database: Database) -> None:
    with database.migrating() as connection:
        refuse_newer_schema(connection)
        command.upgrade(alembic_config(connection), "head")
