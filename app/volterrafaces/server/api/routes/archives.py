"""Export, import and bulk enrollment."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import IO, Annotated, Any

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from volterrafaces.detection.choice import Pick
from volterrafaces.errors import UnavailableError
from volterrafaces.schemas.collections import Imported
from volterrafaces.schemas.fields import check_collection_name
from volterrafaces.schemas.file_results import FileResults
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.db.state import read_state
from volterrafaces.server.services.archives import archive_export, archive_format, archive_import
from volterrafaces.server.services.enrollment import bulk_enrollment

router = collection_router("Archives")

_ZIP = "application/zip"


def _zip_body(**fields: Any) -> dict[str, Any]:
    body = bodies.form_body(["file"], file=bodies.BINARY, **fields)
    body["content"] |= {kind: {"schema": bodies.BINARY} for kind in (_ZIP, "application/octet-stream")}
    return body


def _no_room() -> UnavailableError:
    return UnavailableError("storage_full", "There is no room in the temporary folder for the archive.")


async def _save_body(request: Request) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        await run_in_threadpool(file.flush)
    except BaseException:
        # Closing flushes, which fails again on a full disk.
        with suppress(OSError):
            file.close()
        raise
    return file


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[tuple[IO[bytes], Pick | None]]:
    """The multipart part `file` and the field `pick`, or else the whole body.

    A ZIP is read from its end, so it waits in a nameless file, which no crash can leave behind.
    """
    try:
        if int(request.headers.get("content-length", 0)) > shutil.disk_usage(tempfile.gettempdir()).free:
            raise _no_room()
        body = None if bodies.is_multipart(request) else await _save_body(request)
    except OSError:
        raise _no_room() from None
    if body is not None:
        with body:
            yield body, None
        return
    async with bodies.read_form(request, spill=True) as form:
        yield bodies.only_file(form, "file").file, bodies.pick_of(form)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses=bodies.binary_reply(_ZIP),
    openapi_extra=needs("admin"),
)
def export_collection(request: Request, collection: Bound) -> StreamingResponse:
    """A ZIP of the collection's settings, subjects and stored faces. Models and keys are not in it."""
    chunks = archive_export.export_collection(context(request), collection)
    # The second header keeps nginx from spooling the faces to its own disk.
    headers = {
        "Content-Disposition": f'attachment; filename="{collection.name}.zip"',
        "X-Accel-Buffering": "no",
    }
    return StreamingResponse(chunks, media_type=_ZIP, headers=headers)


@router.post("/import", openapi_extra=needs("admin", archive_format.LIMITS.size, requestBody=_zip_body()))
async def import_collection(request: Request, collection: Bound) -> Imported:
    """Fills a new or empty collection from an export, with its ids and settings.

    A bad archive changes nothing. An import that was cut short goes on when it is sent again.
    """
    check_collection_name(collection.name)
    async with _received(request) as (file, _):
        return await run_in_threadpool(archive_import.import_collection, context(request), collection, file)


@router.post(
    "/faces/bulk",
    openapi_extra=needs("write", bulk_enrollment.LIMITS.size, requestBody=_zip_body(pick=bodies.PICK)),
)
async def enroll_archive(
    request: Request,
    collection: Bound,
    pick: Annotated[Pick | None, Query(description=bodies.PICK["description"])] = None,
) -> FileResults:
    """Enrolls a ZIP with a folder for each person, and gives a result for each file.

    Sending it again makes no duplicates.
    """
    ctx = context(request)
    await run_in_threadpool(read_state, ctx.db, collection)
    async with _received(request) as (file, field):
        chosen = field or pick
        return await run_in_threadpool(bulk_enrollment.enroll_archive, ctx, collection, file, chosen)
