import pytest

from tests.compreface.clients import Service


@pytest.fixture
def service(sqlite_server):
    return Service(sqlite_server)


@pytest.fixture
def service_on_each_database(server):
    return Service(server)
