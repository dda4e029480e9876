"""Copying a CompreFace server's subjects and examples into a collection. The server is only read."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import TypeVar
from uuid import UUID

import httpx
from pydantic import BaseModel, ValidationError

from volterrafaces.cli.enrolling import Picture, enroll_pictures
from volterrafaces.cli.failures import DeniedError
from volterrafaces.cli.summary import summarise
from volterrafaces.client import Client, UnreachableError
from volterrafaces.client.connection import is_loopback, parse_url
from volterrafaces.detection.choice import Pick
from volterrafaces.errors import InvalidError, TooLargeError
from volterrafaces.imaging.limits import MAX_BYTES

Reply = TypeVar("Reply", bound=BaseModel)

_PAGE_SIZE = 1000
# CompreFace's codes for a key that may not do this, is unknown, is missing, or is not a UUID.
_KEY_CODES = (1, 10, 20, 26)


class _Subjects(BaseModel):
    subjects: list[str]


class _Example(BaseModel):
    image_id: UUID
    subject: str


class _Page(BaseModel):
    faces: list[_Example]
    total_pages: int
    total_elements: int


class _Error(BaseModel):
    code: int


class _Source:
    def __init__(self, url: str, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise DeniedError("invalid_key", "The CompreFace key holds characters that no key has.")
        self._url = parse_url(url)
        self.http = httpx.Client(
            base_url=f"{str(self._url).removesuffix('/api/v1')}/api/v1/recognition",
            headers={"x-api-key": key},
            timeout=httpx.Timeout(120, connect=10),
            # A redirect would carry the key to wherever it points.
            follow_redirects=False,
            trust_env=not is_loopback(self._url),
        )

    def subjects(self) -> list[str]:
        return self._listing(_Subjects, "/subjects").subjects

    def examples(self) -> list[_Example]:
        found: dict[UUID, _Example] = {}
        for number in count():
            # Unless it is asked for an order, CompreFace's database may give each page in another.
            page, before = self._listing(_Page, "/faces", page=number, size=_PAGE_SIZE, sort="id"), len(found)
            found |= {example.image_id: example for example in page.faces}
            if number + 1 >= page.total_pages or len(found) == before:
                break
        # Numbered pages skip rows when others come and go.
        if len(found) != page.total_elements:
            raise InvalidError(
                "source_changed",
                f"CompreFace listed {len(found)} of its {page.total_elements} images. "
                f"Stop whatever is changing them, and run this again.",
            )
        return list(found.values())

    def image(self, id: UUID) -> bytes:
        """An OSError costs this image only."""
        with self._get(f"/faces/{id}/img") as response:
            if not response.is_success:
                raise OSError(f"CompreFace answered its download with {response.status_code}")
            if data := _body(response):
                return data
            raise OSError("CompreFace lists it, but has no image for it")

    def _listing(self, kind: type[Reply], path: str, **params: int | str) -> Reply:
        with self._get(path, **params) as response:
            body, answer = _body(response), f"{self._url} answered {response.status_code}"
        try:
            if response.is_success:
                return kind.model_validate_json(body)
            code = _Error.model_validate_json(body).code
        except ValidationError:
            raise UnreachableError("unexpected_reply", f"{answer}, and not as CompreFace does.") from None
        # Its message is not shown, as it repeats the key.
        if code in _KEY_CODES:
            raise DeniedError("invalid_key", f"{answer}: the key may not list a recognition service's faces.")
        raise UnreachableError("unexpected_reply", f"{answer}, with CompreFace's error code {code}.")

    @contextmanager
    def _get(self, path: str, **params: int | str) -> Iterator[httpx.Response]:
        try:
            with self.http.stream("GET", path, params=params) as response:
                if response.is_redirect:
                    detail = f"{self._url} redirects elsewhere. Give the address that CompreFace itself has."
                    raise UnreachableError("redirected", detail)
                yield response
        except httpx.HTTPError as error:
            detail = f"Cannot read from CompreFace at {self._url} ({str(error) or type(error).__name__})."
            raise UnreachableError("unreachable", detail) from None


def _body(response: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise TooLargeError("image_too_large", f"CompreFace sent more than {MAX_BYTES >> 20} MiB.")
    return bytes(body)


def move_from_compreface(url: str, key: str, client: Client, pick: Pick | None) -> None:
    source = _Source(url, key.strip())
    with source.http:
        names = source.subjects()
        pictures = [
            Picture(each.subject, f"{each.subject}/{each.image_id}", partial(source.image, each.image_id))
            for each in sorted(source.examples(), key=lambda example: example.subject)
        ]
        # CompreFace found exactly one face in each image, so any other that we find is a small bystander.
        results = enroll_pictures(client, pictures, people=names, pick=pick or "largest", framing="photos")
    summarise(results)
