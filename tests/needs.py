"""What a test needs that a clone does not bring: programs, a PostgreSQL server, the evaluation sets."""

import os

import pytest

from scripts.harness.data import SHARED_DATA
from scripts.harness.servers import POSTGRES_VARIABLE


def require(present, reason):
    """Skip where something is absent, except in CI, which must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_postgres():
    require(POSTGRES_VARIABLE in os.environ, f"{POSTGRES_VARIABLE} names no PostgreSQL server")


def shared(path):
    """A path in the evaluation sets. They cannot be installed, so CI too may lack them as a whole."""
    if not SHARED_DATA.exists():
        pytest.skip("../shared/data is absent")
    require((SHARED_DATA / path).exists(), f"../shared/data/{path} is absent")
    return SHARED_DATA / path
