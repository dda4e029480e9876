import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import orl_photo
from scripts.harness.networks import network_files
from scripts.harness.servers import Server


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("video"), "--no-trainer", models_dir=network_files()) as server:
        yield server


@pytest.fixture
def door(service):
    """A collection that knows Ada, who is ORL's person 5."""
    collection = Collection.create(service.http, framing="photos", engine="hybrid")
    collection.enroll("Ada", orl_photo((5, 1)))
    return collection
