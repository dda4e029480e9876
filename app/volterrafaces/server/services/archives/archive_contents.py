"""An exported archive, read back and checked like any other input."""

import io
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any, TypeVar
from zipfile import ZipInfo

import numpy as np
from PIL import Image
from pydantic import BaseModel, ValidationError

from volterrafaces.datasets.zips import Archive, too_large
from volterrafaces.detection.choice import is_same_face
from volterrafaces.detection.faces import MAX_FACE_SIDE
from volterrafaces.errors import InvalidError, ProductError, TooLargeError
from volterrafaces.imaging.store import encode_png
from volterrafaces.imaging.types import Box, FaceImage, FoundFace
from volterrafaces.server.db.columns import now
from volterrafaces.server.services.archives import archive_format as layout
from volterrafaces.server.services.archives.archive_format import (
    FaceRecord,
    Manifest,
    Place,
    StoredRecord,
    SubjectRecord,
    UnsortedRecord,
)
from volterrafaces.server.services.enrollment.face_store import NewFace, Owner
from volterrafaces.server.services.enrollment.repeats import LOSSY_DETECTOR
from volterrafaces.server.services.sorting.intake import Draft

Record = TypeVar("Record", bound=BaseModel)

# Blank lines are passed over, but not without end.
_MAX_LINES = 3 * layout.MAX_RECORDS
_MAX_FACES_A_FILE = 1000


class _Heading(BaseModel):
    """All that every version of the manifest has."""

    format: str
    version: int


def _invalid(cause: str) -> InvalidError:
    return InvalidError("invalid_archive", cause)


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Says where in the archive a fault is."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f", {str(part)[:64]}" for part in first["loc"])
        raise _invalid(f"{place}{field}: {first['msg'].removeprefix('Value error, ')}.") from None
    except ProductError as error:
        raise type(error)(error.code, f"{place}: {error.detail}") from None


def _add_new(seen: set[str], value: str, what: str) -> None:
    if value in seen:
        raise _invalid(f"The {what} {value!r} occurs twice.")
    seen.add(value)


class Contents:
    """Opening checks the manifest and every record. `face` checks an image as it reads it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive, self._opened_at = Archive(file, layout.LIMITS), now()
        self._entries = dict(self._archive.files)
        if len(self._entries) < len(self._archive.files):
            raise _invalid("The archive holds two files with the same path.")
        self._root = self._find_root()
        self.manifest = self._read_manifest()
        self.subject_ids = self._check_subjects()
        # The enrolled faces, then the unsorted ones.
        self.face_ids = self._check_faces()
        for _ in self.dismissed():
            pass

    def subjects(self) -> Iterator[SubjectRecord]:
        return self._records(layout.SUBJECTS, SubjectRecord)

    def faces(self) -> Iterator[FaceRecord]:
        return self._records(layout.FACES, FaceRecord)

    def unsorted(self) -> Iterator[UnsortedRecord]:
        """But for visitors' faces that have expired since the export."""
        records = self._records(layout.UNSORTED, UnsortedRecord)
        return (face for face in records if face.expires_at is None or face.expires_at > self._opened_at)

    def dismissed(self) -> Iterator[Place]:
        return self._records(layout.DISMISSED, Place)

    def face(self, record: FaceRecord) -> NewFace:
        found, png = self._image(record, record.subject_id)
        return NewFace(Owner(id=record.subject_id), record.sha256, found, png, _columns(record))

    def draft(self, record: UnsortedRecord) -> Draft:
        found, png = self._image(record, None)
        return Draft(record.sha256, found, png, _columns(record) | {"expires_at": record.expires_at})

    def _image(self, record: StoredRecord, subject_id: str | None) -> tuple[FoundFace, bytes]:
        path = layout.image_path(subject_id, record.id)
        with _at(path):
            png = self._archive.read(self._entry(path), layout.MAX_IMAGE_BYTES)
            image = _stored_image(png)
        pixels = np.asarray(image)
        detector = LOSSY_DETECTOR if self.manifest.version == 1 and record.alignment else record.detector
        found = FoundFace(Box(*record.box), FaceImage(pixels, record.alignment), detector=detector)
        # An editor may have added EXIF or comments, which are never stored.
        return found, encode_png(pixels) if image.info else png

    def _find_root(self) -> str:
        """An export that was unpacked and zipped again lies in a folder."""
        manifests = [path for path in self._entries if path.rpartition("/")[2] == layout.MANIFEST]
        if len(manifests) != 1:
            raise InvalidError(
                "not_an_export",
                f"An export holds one {layout.MANIFEST}, and this archive holds {len(manifests)}. "
                "For a folder of pictures a person, use bulk enrollment.",
            )
        return manifests[0].removesuffix(layout.MANIFEST)

    def _entry(self, path: str) -> ZipInfo:
        if self._root + path not in self._entries:
            raise _invalid("The file is missing from the archive.")
        return self._entries[self._root + path]

    def _read_manifest(self) -> Manifest:
        with _at(layout.MANIFEST):
            text = self._archive.read(self._entry(layout.MANIFEST), layout.MAX_RECORD_BYTES)
            text = text.removeprefix(BOM_UTF8)
            heading = _Heading.model_validate_json(text)
            if heading.format == layout.FORMAT and heading.version > layout.VERSION:
                raise InvalidError(
                    "archive_too_new", f"This release reads format version {layout.VERSION}. Upgrade it."
                )
            manifest = Manifest.model_validate_json(text)
            if max(getattr(manifest, count) for count in layout.COUNTS.values()) > layout.MAX_RECORDS:
                raise TooLargeError(
                    "archive_too_large", f"An archive holds at most {layout.MAX_RECORDS:,} subjects or faces."
                )
        return manifest

    def _records(self, path: str, kind: type[Record]) -> Iterator[Record]:
        expected, count = getattr(self.manifest, layout.COUNTS[path]), 0
        if (
            not expected
            and path in (layout.UNSORTED, layout.DISMISSED)
            and self._root + path not in self._entries
        ):
            return
        with _at(path):
            for number, line in enumerate(self._archive.lines(self._entry(path), layout.MAX_RECORD_BYTES), 1):
                if number > _MAX_LINES:
                    raise too_large(f"The file has more than {_MAX_LINES:,} lines.")
                if not (text := line.removeprefix(BOM_UTF8).strip()):
                    continue
                if (count := count + 1) > expected:
                    break
                with _at(f"line {number}"):
                    record = kind.model_validate_json(text)
                yield record
            if count != expected:
                raise _invalid(f"The manifest counts {expected} records, which is not what the file has.")

    def _check_subjects(self) -> set[str]:
        ids: set[str] = set()
        names: set[str] = set()
        for subject in self.subjects():
            _add_new(ids, subject.id, "subject id")
            _add_new(names, subject.name, "subject name")
        return ids

    def _check_faces(self) -> list[str]:
        order = []
        ids: set[str] = set()
        boxes: dict[str, list[Box]] = defaultdict(list)
        photos = self.manifest.collection.framing == "photos"
        for face in chain[StoredRecord](self.faces(), self.unsorted()):
            _add_new(ids, face.id, "face id")
            if any(is_same_face(Box(*face.box), other) for other in boxes[face.sha256]):
                raise _invalid(f"The face {face.id} repeats another: it has the same hash and box.")
            boxes[face.sha256].append(Box(*face.box))
            if len(boxes[face.sha256]) > _MAX_FACES_A_FILE:
                raise too_large(f"More than {_MAX_FACES_A_FILE:,} faces come from one file.")
            if isinstance(face, FaceRecord) and face.subject_id not in self.subject_ids:
                raise _invalid(f"The subject of the face {face.id} is not in the archive.")
            if face.alignment and not photos:
                raise _invalid(
                    f"The face {face.id} has an alignment, which a collection of crops has none of."
                )
            if face.alignment and abs(complex(*face.alignment[:2])) < 1:
                raise _invalid(f"The alignment of the face {face.id} makes it smaller than a pixel.")
            order.append(face.id)
        return order


def _columns(record: StoredRecord) -> dict[str, Any]:
    return record.model_dump(include={"id", "created_at", "reference"}) | {"meta": record.metadata}


def _stored_image(png: bytes) -> Image.Image:
    wrong = _invalid(f"The file must be an 8-bit grey or RGB PNG of at most {MAX_FACE_SIDE} pixels a side.")
    try:
        image = Image.open(io.BytesIO(png), formats=("PNG",))
        if image.mode in ("L", "RGB") and max(image.size) <= MAX_FACE_SIDE:
            image.load()
            return image
    except Exception:  # On damaged files, the decoder raises nearly every built-in type.
        raise wrong from None
    raise wrong
