import pytest

from scripts.harness.api_client import Collection
from scripts.harness.service import temporary_service
from tests.needs import require_postgres


@pytest.fixture(scope="session")
def sqlite_service():
    with temporary_service("sqlite") as running:
        yield running


@pytest.fixture(scope="session")
def postgres_service():
    require_postgres()
    with temporary_service("postgres") as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def service(request):
    """An API and a worker on each database, shared: keep to collections of your own."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture
def collection(service):
    return Collection.create(service.http)
