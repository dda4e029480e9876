"""Export, import and bulk enrollment."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from volterrafaces.schemas.collections import Imported
from volterrafaces.schemas.fields import Input, check_collection_name
from volterrafaces.schemas.file_results import FileResults
from volterrafaces.schemas.options import BulkOptions
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.api.uploads import ArchiveUpload
from volterrafaces.server.db.state import read_state
from volterrafaces.server.services.archives import archive_export, archive_format, archive_import
from volterrafaces.server.services.enrollment import bulk_enrollment

router = collection_router("Archives")

_ZIP = "application/zip"
_EXPORT = ArchiveUpload(Input, archive_format.LIMITS.size)
_FOLDERS = ArchiveUpload(BulkOptions, bulk_enrollment.LIMITS.size)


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


@router.post("/import", openapi_extra=_EXPORT.needs("admin"))
async def import_collection(request: Request, collection: Bound) -> Imported:
    """Fills a new or empty collection from an export, with its ids and settings.

    A bad archive changes nothing. An import that was cut short goes on when it is sent again.
    """
    check_collection_name(collection.name)
    async with _EXPORT.open(request) as (file, _):
        return await run_in_threadpool(archive_import.import_collection, context(request), collection, file)


@router.post("/faces/bulk", openapi_extra=_FOLDERS.needs("write"))
async def enroll_archive(request: Request, collection: Bound) -> FileResults:
    """Enrolls a ZIP with a folder for each person, and gives a result for each file.

    Sending it again makes no duplicates.
    """
    ctx = context(request)
    await run_in_threadpool(read_state, ctx.db, collection)
    async with _FOLDERS.open(request) as (file, options):
        return await run_in_threadpool(
            bulk_enrollment.enroll_archive,
            ctx,
            collection,
            file,
            options.pick,
            options.person_level,
            options.names_from_files,
        )
