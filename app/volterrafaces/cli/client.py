"""Finding the running service, and the key for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx

from volterrafaces.cli.failures import DeniedError
from volterrafaces.cli.terminal import warn
from volterrafaces.client import Client
from volterrafaces.client.connection import is_loopback, parse_url
from volterrafaces.errors import ForbiddenError, UnauthenticatedError
from volterrafaces.server.config import Settings, load_settings


def _key_for(url: httpx.URL, settings: Settings) -> tuple[str, str]:
    """The key, and where it came from. The key file is for this machine's service, and stays here."""
    if settings.api_key:
        return settings.api_key.get_secret_value(), "VOLTERRA_API_KEY"
    if not (settings.admin_key or is_loopback(url)):
        raise DeniedError("missing_key", f"Set VOLTERRA_API_KEY to a key of the service at {url}.")
    if key := settings.find_admin_key():
        return key, "VOLTERRA_ADMIN_KEY" if settings.admin_key else str(settings.admin_key_file)
    raise DeniedError(
        "missing_key",
        "There is no key. Start the service with `volterrafaces serve`, or set VOLTERRA_API_KEY.",
    )


@contextmanager
def connect(url: str | None = None, collection: str = "default") -> Iterator[Client]:
    """Nothing is sent yet. If the key is refused, the error says where it came from."""
    settings = load_settings()
    address = url or settings.url
    key, source = _key_for(parse_url(address), settings)
    try:
        # Many requests may wait for one cause, which is told once.
        with Client(address, key, collection, on_wait=cache(warn)) as client:
            yield client
    except (UnauthenticatedError, ForbiddenError) as error:
        raise DeniedError(error.code, f"{error.detail} It came from {source}.") from None
