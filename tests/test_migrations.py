from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.runtime.migration import MigrationContext

from scripts.harness.servers import Process
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.migrations import alembic_config, migrate
from volterrafaces.server.db.tables import Collection


@pytest.fixture
def command(tmp_path, database_url):
    return Process(tmp_path, database_url=database_url)


def test_the_migrations_build_the_schema_of_the_models(command):
    with closing(open_database(command.database_url)) as database:
        migrate(database)
        with database.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Collection.metadata) == []


def test_the_released_audit_log_gets_the_labels_of_the_keys_that_are_left(command):
    with closing(open_database(command.database_url)) as database:
        with database.migrating() as connection:
            upgrade(alembic_config(connection), "0001")
            connection.exec_driver_sql(
                "INSERT INTO api_keys (id, sha256, role, label, created_at) "
                "VALUES ('k', 'hash', 'write', 'door', CURRENT_TIMESTAMP)"
            )
            for by, of in (("admin", "k"), ("k", "face"), ("revoked", "face")):
                connection.exec_driver_sql(
                    "INSERT INTO audit_entries (at, key_id, action, target_id) "
                    f"VALUES (CURRENT_TIMESTAMP, '{by}', 'any', '{of}')"
                )
        migrate(database)
        with database.connect() as connection:
            rows = connection.exec_driver_sql("SELECT key_label, target_label FROM audit_entries ORDER BY pk")
            assert rows.all() == [(None, "door"), ("door", None), (None, None)]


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
