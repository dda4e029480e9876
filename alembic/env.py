"""Runs the migrations on the connection that the service passes, or on the configured database."""

from alembic import context
from sqlalchemy import Connection

from volterrafaces.server.config import load_settings
from volterrafaces.server.db import tables
from volterrafaces.server.db.connect import open_database


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=tables.Collection.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with open_database(load_settings().database).migrating() as opened:
        run(opened)
