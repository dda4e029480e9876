"""Requests to the service: the key, the retries, and problems as the product's errors."""

import ipaddress
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from volterrafaces.errors import InvalidError, ProductError, UnauthenticatedError, UnavailableError
from volterrafaces.schemas.problems import MEDIA_TYPE, STATUSES, Problem

Reply = TypeVar("Reply", bound=BaseModel)
PathInput = str | os.PathLike[str]
Params = Mapping[str, Any]

_TIMEOUT = httpx.Timeout(300, connect=10)
_ERRORS = {status: kind for kind, status in STATUSES.items()}


class UnreachableError(UnavailableError):
    """Nothing answered, the connection broke off, or what answered is not this service."""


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


def error_of(status: int, code: str, detail: str, /, **extra: Any) -> ProductError:
    return _ERRORS.get(status, ProductError)(code, detail, status=status, **extra)


def given(**values: Any) -> dict[str, Any]:
    """Without those that are None, so that the service's defaults apply."""
    return {name: value for name, value in values.items() if value is not None}


class Connection:
    """`options` are httpx's. A request's content must bear being read twice."""

    def __init__(self, url: str, key: str, patience: float, on_wait: Callable[[str], object]) -> None:
        self.url, self.key = parse_url(url), key.strip()
        if not (self.key and self.key.isprintable()):
            raise UnauthenticatedError("invalid_key", "The key is blank or holds control characters.")
        self.patience, self.on_wait = patience, on_wait
        self.http = httpx.Client(
            base_url=self.url,
            headers={b"Authorization": f"Bearer {self.key}".encode()},
            timeout=_TIMEOUT,
            # A transport of its own ignores HTTP_PROXY, which would carry the key and faces off the machine.
            transport=httpx.HTTPTransport() if is_loopback(self.url) else None,
        )

    def call(self, kind: type[Reply], method: str, path: str, **options: Any) -> Reply:
        return self._parsed(kind, self.read("application/json", method, path, **options))

    def read(self, media_type: str, method: str, path: str, **options: Any) -> bytes:
        with self.stream(media_type, method, path, **options) as response:
            return response.read()

    def delete(self, path: str) -> None:
        self.read("application/json", "DELETE", path)

    @contextmanager
    def stream(self, media_type: str, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful reply with its body unread."""
        try:
            with closing(self._send(method, path, options)) as response:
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

    def _send(self, method: str, path: str, options: Params) -> httpx.Response:
        """Sends again after a 503, which is safe with every route."""
        waited = 0
        while True:
            response = self.http.send(self.http.build_request(method, path, **options), stream=True)
            if response.status_code != 503 or waited >= self.patience:
                return response
            cause = self._failure(response)
            if not waited:
                self.on_wait(f"{cause} Trying again for up to {self.patience:g} seconds.")
            asked = response.headers.get("retry-after", "")
            pause = min(max(int(asked), 1), 10) if asked.isdecimal() else 2
            time.sleep(pause)
            waited += pause

    def _failure(self, response: httpx.Response) -> ProductError:
        body, status = response.read(), response.status_code
        if response.headers.get("content-type") != MEDIA_TYPE:
            detail = f"{self.url} answered {status} {response.reason_phrase}, and not as Volterrafaces does."
            return UnreachableError("unexpected_reply", detail)
        problem = self._parsed(Problem, body)
        if problem.code == "route_not_found":
            return UnreachableError(problem.code, f"{self.url} has no such route. Check the URL's path.")
        return error_of(status, problem.code, problem.detail, **problem.model_extra or {})

    def _parsed(self, kind: type[Reply], body: bytes) -> Reply:
        try:
            return kind.model_validate_json(body)
        except ValidationError as error:
            detail = f"{self.url} answered, but not as this version of Volterrafaces does."
            raise UnreachableError("unexpected_reply", detail) from error
