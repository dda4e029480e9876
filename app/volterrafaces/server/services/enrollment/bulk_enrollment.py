"""Enrolling a ZIP of people's folders, or of files that are named after them."""

from functools import partial
from typing import IO

from volterrafaces.datasets.zips import Archive, Limits
from volterrafaces.detection.choice import Pick, Search
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.imaging.limits import MAX_BYTES
from volterrafaces.schemas import file_results
from volterrafaces.schemas.file_results import FileResult, FileResults
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.enrollment import Upload, enroll_each, owner_of
from volterrafaces.server.services.enrollment.face_store import Outcome

LIMITS = Limits(entries=50_000, size=8 << 30)


def enroll_archive(
    ctx: Context,
    ref: CollectionRef,
    file: IO[bytes],
    pick: Pick | None = None,
    person_level: int | None = None,
    names_from_files: bool = False,
) -> FileResults:
    """Each batch commits by itself. Sending the archive again makes no duplicates, and adds what is left."""
    archive = Archive(file, LIMITS)
    results: dict[int, FileResult] = {}
    uploads: dict[int, Upload] = {}
    for position, entry in enumerate(archive.entries(person_level, names_from_files)):
        if entry.person is None:
            results[position] = file_results.skipped(entry)
            continue
        read = partial(archive.read, archive.files[position][1], MAX_BYTES)
        try:
            uploads[position] = Upload(owner_of(entry.person, None), entry.path, read)
        except InvalidError as error:
            results[position] = file_results.rejected(entry.path, None, error.code, error.detail)
    if not uploads and not any(result.status == "refused" for result in results.values()):
        raise InvalidError("no_people", "The archive needs a folder for each person, as in ada/1.jpg.")

    outcomes = enroll_each(ctx, ref, list(uploads.values()), Search(pick=pick))
    for (position, upload), outcome in zip(uploads.items(), outcomes, strict=True):
        results[position] = _result(upload, outcome)
    return file_results.tally([results[position] for position in sorted(results)])


def _result(upload: Upload, outcome: Outcome) -> FileResult:
    if isinstance(outcome, ProductError):
        boxes = outcome.extra.get("boxes", [])
        return file_results.rejected(upload.filename, upload.owner.name, outcome.code, outcome.detail, boxes)
    return file_results.accepted(upload.filename, vars(outcome))
