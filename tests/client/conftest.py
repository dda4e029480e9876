import pytest

import volterrafaces as vf
from scripts.harness.api_client import Collection
from scripts.harness.servers import ADMIN_KEY


@pytest.fixture
def client(sqlite_server):
    """For an empty collection of photos."""
    name = Collection.create(sqlite_server.http, framing="photos").name
    with vf.Client(sqlite_server.url, ADMIN_KEY, name) as opened:
        yield opened
