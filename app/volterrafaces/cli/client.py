"""The running service, as the commands reach it: over HTTP, like any client."""

import ipaddress
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from volterrafaces.cli.failures import DeniedError, RefusedError, UnreachableError
from volterrafaces.cli.terminal import progress_bar, warn
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.schemas.fields import check_collection_name
from volterrafaces.server.config import Settings, load_settings

_PATIENCE_SECONDS = 60
_TIMEOUT = httpx.Timeout(300, connect=10)
# An archive is answered when all of it is stored, which can take an hour.
_ARCHIVE_TIMEOUT = httpx.Timeout(300, connect=10, read=None)


def collection_path(name: str) -> str:
    check_collection_name(name)
    return f"/v1/collections/{name}"


def parse_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text.strip().rstrip("/"))
        if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 2**16:
            return url
    raise InvalidError("invalid_url", "The URL must look like http://HOST:PORT or https://HOST/PATH.")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def _key_for(url: httpx.URL, settings: Settings) -> tuple[str, str]:
    """The key, and where it came from. The key file is for this machine's service, and stays here."""
    if settings.api_key:
        return settings.api_key.get_secret_value().strip(), "VOLTERRA_API_KEY"
    if not (settings.admin_key or is_loopback(url)):
        raise DeniedError("missing_key", f"Set VOLTERRA_API_KEY to a key of the service at {url}.")
    if key := settings.find_admin_key():
        return key, "VOLTERRA_ADMIN_KEY" if settings.admin_key else str(settings.admin_key_file)
    raise DeniedError(
        "missing_key",
        "There is no key. Start the service with `volterrafaces serve`, or set VOLTERRA_API_KEY.",
    )


class Service:
    """Safe to share between threads."""

    def __init__(self, url: httpx.URL, key: str, key_source: str) -> None:
        if not (key and key.isprintable()):
            raise DeniedError("invalid_key", f"The key in {key_source} is blank or holds control characters.")
        self.url = url
        self.key = key
        self._key_source = key_source
        self._has_waited = False
        self._http = httpx.Client(
            base_url=url,
            headers={b"Authorization": f"Bearer {key}".encode()},
            timeout=_TIMEOUT,
            # A transport of its own ignores HTTP_PROXY, which would carry the key and faces off the machine.
            transport=httpx.HTTPTransport() if is_loopback(url) else None,
        )

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON."""
        return self._json(lambda: self._http.build_request(method, path, **options))

    def items(self, path: str) -> Iterator[Any]:
        window: dict[str, Any] = {"limit": 1000}
        while window.get("cursor", True):
            page = self.call("GET", path, params=window)
            yield from page["items"]
            window["cursor"] = page["next_cursor"]

    def download(self, path: str) -> Iterator[bytes]:
        with self._reply(lambda: self._http.build_request("GET", path), "application/zip") as response:
            yield from response.iter_bytes()

    def send_archive(self, path: str, archive: Path, **params: str) -> Any:
        size = archive.stat().st_size
        with archive.open("rb") as file, progress_bar("Sending", size) as update:

            def chunks() -> Iterator[bytes]:
                file.seek(0)
                while chunk := file.read(1 << 20):
                    update(completed=file.tell())
                    yield chunk
                update(description="Sent. The service is storing it")

            headers = {"Content-Type": "application/zip", "Content-Length": str(size)}
            return self._json(
                lambda: self._http.build_request(
                    "POST", path, content=chunks(), params=params, headers=headers, timeout=_ARCHIVE_TIMEOUT
                )
            )

    def _json(self, request: Callable[[], httpx.Request]) -> Any:
        with self._reply(request, "application/json") as response:
            return response.json() if response.read() else None

    @contextmanager
    def _reply(self, request: Callable[[], httpx.Request], media_type: str) -> Iterator[httpx.Response]:
        """A successful reply with its body unread."""
        try:
            with closing(self._send(request)) as response:
                expected = response.status_code == 204 or response.headers.get("content-type") == media_type
                if not (response.is_success and expected):
                    raise self._failure(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            detail = f"Cannot reach the service at {self.url} ({error}). Is `volterrafaces serve` running?"
            raise UnreachableError("unreachable", detail) from None
        except httpx.HTTPError as error:
            detail = f"The connection to {self.url} broke off ({str(error) or type(error).__name__})."
            raise UnreachableError("connection_lost", detail) from None

    def _send(self, request: Callable[[], httpx.Request]) -> httpx.Response:
        """Sends again after a 503, which is safe with every route."""
        waited = 0
        while (response := self._http.send(request(), stream=True)).status_code == 503:
            if waited >= _PATIENCE_SECONDS:
                break
            cause = self._failure(response)
            if not self._has_waited:
                self._has_waited = True
                warn(f"{cause} Trying again for up to {_PATIENCE_SECONDS} seconds.")
            asked = response.headers.get("retry-after", "")
            pause = min(max(int(asked), 1), 10) if asked.isdecimal() else 2
            time.sleep(pause)
            waited += pause
        return response

    def _failure(self, response: httpx.Response) -> ProductError:
        response.read()
        status = response.status_code
        if response.headers.get("content-type") != "application/problem+json":
            detail = f"{self.url} answered {status} {response.reason_phrase}, and not as Volterrafaces does."
            return UnreachableError("unexpected_reply", detail)
        problem = response.json()
        code, detail = problem.get("code", ""), problem.get("detail", response.reason_phrase)
        if status in (401, 403):
            return DeniedError(code, f"{detail} It came from {self._key_source}.")
        if code == "route_not_found":
            return UnreachableError(code, f"{self.url} has no such route. Check the URL's path.")
        if status == 503:
            return UnreachableError(code, detail)
        return RefusedError(code, detail, **problem | {"status": status})


def connect(url: str | None = None) -> Service:
    """Finds the address and the key. Nothing is sent yet."""
    settings = load_settings()
    address = parse_url(url or settings.url)
    return Service(address, *_key_for(address, settings))
