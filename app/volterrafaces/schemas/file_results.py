"""What became of each file of a folder or an archive. The command line reports in the same terms."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field

from volterrafaces.datasets.folders import WHY_SKIPPED, Entry
from volterrafaces.imaging.limits import IMAGE_SUFFIXES
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.faces import Resemblance
from volterrafaces.schemas.recognition import Quality


class FileResult(BaseModel):
    filename: str
    status: Literal["enrolled", "duplicate", "refused", "skipped"]
    subject: str | None = None
    subject_id: str | None = None
    face_id: str | None = None
    quality: Quality | None = None
    resembles: Resemblance | None = None
    code: str | None = Field(default=None, description="Why the file was refused or skipped.")
    detail: str | None = None
    boxes: list[Box] = Field(default=[], description="The faces of a photo that shows several.")


class FileResults(BaseModel):
    enrolled: int = 0
    duplicate: int = Field(default=0, description="Files that were enrolled already.")
    refused: int = 0
    skipped: int = Field(default=0, description="Files that are no picture of anyone.")
    files: list[FileResult]


def tally(files: list[FileResult]) -> FileResults:
    return FileResults(files=files, **Counter[str](file.status for file in files))


def accepted(filename: str, face: dict[str, Any]) -> FileResult:
    return FileResult(
        filename=filename,
        status="enrolled" if face["created"] else "duplicate",
        subject=face["subject"],
        subject_id=face["subject_id"],
        face_id=face["id"],
        quality=face["quality"],
        resembles=face["resembles"],
    )


def is_other_file(filename: str, code: str) -> bool:
    """Whether a file that is no image never claimed to be one, as a note or a video among photos."""
    suffix = PurePosixPath(filename).suffix.lower()
    if suffix in IMAGE_SUFFIXES:
        return False
    # A file that is too large is never read, so with no suffix it may well be a photo.
    return code in ("not_an_image", "empty_image") or (code == "entry_too_large" and bool(suffix))


def rejected(filename: str, subject: str | None, code: str, detail: str, boxes: Any = ()) -> FileResult:
    return FileResult(
        filename=filename,
        status="skipped" if is_other_file(filename, code) else "refused",
        subject=subject,
        code=code,
        detail=detail,
        boxes=boxes,
    )


def skipped(entry: Entry) -> FileResult:
    """A picture that only lacks a name is refused, so that it is not overlooked."""
    code = entry.skipped or "loose"
    status: Literal["refused", "skipped"] = "refused" if code in ("unnamed", "unclear_name") else "skipped"
    return FileResult(filename=entry.path, status=status, code=code, detail=WHY_SKIPPED[code])
