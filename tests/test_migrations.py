from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from scripts.harness.servers import Process
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.migrations import migrate
from volterrafaces.server.db.tables import Collection


@pytest.fixture
def command(tmp_path, database_url):
    return Process(tmp_path, database_url=database_url)


def test_the_migrations_build_the_schema_of_the_models(command):
    with closing(open_database(command.database_url)) as database:
        migrate(database)
        with database.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Collection.metadata) == []


def test_processes_may_migrate_at_the_same_time(command):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(command.run, ["migrate"] * 3))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3


def test_a_schema_from_a_newer_release_is_refused(command):
    with closing(open_database(command.database_url)) as database:
        migrate(database)
        with database.migrating() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    result = command.run("worker")
    assert result.returncode != 0
    assert "newer release" in result.stderr
