import os

import pytest
from hypothesis import settings

from scripts.harness.api_client import Collection
from scripts.harness.servers import Server, postgres_database
from tests.needs import require_postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A test is slow if it, or its file, uses one of these names: they stand for a process of its own.
_SLOW_NAMES = {
    "Process",
    "Server",
    "Service",
    "browser",
    "newcomer",
    "postgres",
    "postgres_url",
    "service",
    "site",
    "subprocess",
}
# So is a test in these files, which fit models or strain the service. Mark any other with `slow`.
_SLOW_FILES = (
    *("*training*", "*hybrid*", "*volterra*", "*published*", "*estimator*", "*archives*"),
    "api/*gallery_check*",
    *("cli/*", "evaluation/*", "operations/*", "training/*"),
)


def pytest_configure():
    # The workers fill the cores already, so BLAS's own threads would only contend.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


def pytest_itemcollected(item):
    parameters = item.callspec.id.split("-") if hasattr(item, "callspec") else []
    names = {*item.fixturenames, *vars(item.module), *parameters}
    if names & _SLOW_NAMES or any(map(item.path.match, _SLOW_FILES)):
        item.add_marker("slow")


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
        require_postgres()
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
