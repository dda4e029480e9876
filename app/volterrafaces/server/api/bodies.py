"""Reading forms, and the limits on them."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from fastapi import Request
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from volterrafaces.errors import InvalidError, UnavailableError
from volterrafaces.imaging.limits import MAX_BYTES

MAX_FILES = 200
MAX_ENROLLMENT_BYTES = 512 << 20
# An image at its limit, with the form around it.
ONE_IMAGE = MAX_BYTES + (64 << 10)

BINARY = {"type": "string", "format": "binary"}


def binary_reply(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": BINARY}}}}


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


@contextmanager
def temporary_room() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise UnavailableError(
            "storage_full", "There is no room in the temporary folder for the upload."
        ) from None


@asynccontextmanager
async def read_form(
    request: Request, spill: bool = False, max_files: int = MAX_FILES
) -> AsyncIterator[FormData]:
    """Files stay in memory, as a probe must not touch the disk, unless a large form may `spill`."""
    if not is_multipart(request):
        raise InvalidError("multipart_required", "Send the request as multipart/form-data.")
    # A field for each file, and as many again for the options.
    parser = MultiPartParser(request.headers, request.stream(), max_files=max_files, max_fields=2 * MAX_FILES)
    if not spill:
        parser.spool_max_size = ONE_IMAGE
    try:
        with temporary_room():
            form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
    try:
        yield form
    finally:
        await form.close()


def files_of(form: FormData, field: str) -> list[UploadFile]:
    parts = form.getlist(field)
    files = [part for part in parts if isinstance(part, UploadFile)]
    if not parts or len(files) < len(parts):
        raise InvalidError("file_required", f"Send `{field}` as a file, as in `curl -F {field}=@photo.jpg`.")
    return files


def reader(file: UploadFile) -> Callable[[], bytes]:
    """Reads the file when it is needed. One byte past the limit is enough to be refused by."""

    def read() -> bytes:
        file.file.seek(0)
        return file.file.read(min(file.size or 0, MAX_BYTES + 1))

    return read


def only_file(form: FormData, field: str) -> UploadFile:
    file, *more = files_of(form, field)
    if more:
        raise InvalidError("too_many_files", f"Send one `{field}` a request.")
    return file


async def one_file(form: FormData, field: str) -> bytes:
    return await only_file(form, field).read()


def text_of(form: FormData, field: str) -> str | None:
    values = form.getlist(field)
    if len(values) > 1 or not all(isinstance(value, str) for value in values):
        raise InvalidError("invalid_request", f"`{field}` must be one text field.")
    return str(values[0]) if values and values[0] else None
