"""What release 0.1.0 inferred of a collection's framing, in its databases and its exports."""

from contextlib import closing
from uuid import uuid4

import pytest
from alembic import command

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl_photo
from scripts.harness.servers import Process
from scripts.harness.synthetic import face
from tests.operations.freeze import FROZEN, METADATA
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.migrations import alembic_config, migrate


@pytest.mark.parametrize(
    ("framing", "inferred", "model", "expected"),
    [
        ("NULL", False, "NULL", ("photos", False)),
        ("'crops'", True, "NULL", ("photos", False)),
        ("'crops'", True, "'has-faces'", ("crops", True)),
        ("'crops'", False, "NULL", ("crops", False)),
    ],
)
def test_the_migration_keeps_crops_only_if_asked_for_or_stored(
    tmp_path, database_url, framing, inferred, model, expected
):
    with closing(open_database(Process(tmp_path, database_url=database_url).database_url)) as database:
        with database.migrating() as connection:
            command.upgrade(alembic_config(connection), "0001")
            connection.exec_driver_sql(
                f"UPDATE collections SET framing = {framing}, framing_inferred = {inferred}, "
                f"active_model_id = {model}"
            )
        migrate(database)
        with database.connect() as connection:
            assert (
                connection.exec_driver_sql("SELECT framing, framing_inferred FROM collections").one()
                == expected
            )


def test_a_released_export_imports_whole_and_its_inferred_framing_ends_with_its_faces(server):
    collection = Collection(server.http, uuid4().hex)
    state = ok(collection.post("/import", content=(FROZEN / "export-1.zip").read_bytes()))["collection"]
    settings = [state[name] for name in ("engine", "framing", "false_match_rate", "face_count")]
    assert settings == ["volterra", "crops", 0.05, 6]
    assert collection.subject("p0")["metadata"] == METADATA
    assert [collection.first(face(person, 5)) for person in range(3)] == ["p0", "p1", "p2"]
    refused(collection.post("/identify", content=orl_photo((1, 1))), 422, "framing_mismatch")

    for subject in collection.items("/subjects"):
        ok(collection.delete(f"/subjects/{subject['id']}"), 204)
    assert collection.state()["framing"] == "photos"
    collection.enroll("ada", orl_photo((1, 1)))
