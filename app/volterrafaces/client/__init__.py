"""The typed client of a running service."""

from volterrafaces.client.client import Client
from volterrafaces.client.connection import UnreachableError

__all__ = ["Client", "UnreachableError"]
