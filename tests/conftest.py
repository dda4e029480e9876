import os

import pytest
from hypothesis import settings

from scripts.harness.api_client import Collection
from scripts.harness.data import require
from scripts.harness.servers import POSTGRES_VARIABLE, Server, postgres_database

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_networks_unless_asked(tmp_path_factory):
    """A test that wants the networks passes `network_files()`, whatever the home folder holds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOLTERRA_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.delenv("VOLTERRA_MODELS_DIR", raising=False)
        yield


def _new_database(kind):
    if kind == "sqlite":
        yield None
    else:
        require(POSTGRES_VARIABLE in os.environ, f"{POSTGRES_VARIABLE} names no PostgreSQL server")
        with postgres_database() as url:
            yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind, as the `database_url` of a `Server`."""
    yield from _new_database(request.param)


@pytest.fixture
def postgres_url():
    yield from _new_database("postgres")


def _shared_server(kind, tmp_path_factory):
    for url in _new_database(kind):
        quick = {"train_quiet_seconds": 0.5, "train_time_share": 1}
        with Server(tmp_path_factory.mktemp(kind), database_url=url, **quick) as running:
            yield running


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    yield from _shared_server("sqlite", tmp_path_factory)


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    yield from _shared_server("postgres", tmp_path_factory)


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    """A running service on each database, shared by all tests: keep to collections of your own."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def collection(server):
    return Collection.create(server.http)
