import os

import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import require
from scripts.harness.servers import POSTGRES_VARIABLE
from scripts.harness.service import temporary_service


@pytest.fixture(scope="session")
def sqlite_service():
    with temporary_service("sqlite") as running:
        yield running


@pytest.fixture(scope="session")
def postgres_service():
    require(POSTGRES_VARIABLE in os.environ, f"{POSTGRES_VARIABLE} names no PostgreSQL server")
    with temporary_service("postgres") as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def service(request):
    """An API and a worker on each database, shared: keep to collections of your own."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture
def collection(service):
    return Collection.create(service.http)
