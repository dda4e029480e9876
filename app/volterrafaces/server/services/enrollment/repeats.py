"""Faces that are sent again: the same file, with a box on the same face."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.detection.choice import Search, is_same_face
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import Box, FoundFace
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.faces import FaceView
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.prepared import face_image
from volterrafaces.server.db.tables import DismissedFace, Face, FaceColumns, FacePixels, Subject, UnsortedFace
from volterrafaces.server.services.catalog.faces import face_view

# Release 0.1.0 stored this detector's faces from a reduced decode, so their files may hold more detail.
LOSSY_DETECTOR = "hog"
# A copy with this many times the width is worth a new training.
_FINER = 1.1


class KnownFaces:
    """A collection's faces from some files: named, unsorted and dismissed."""

    def __init__(self, session: Session, collection_pk: int, hashes: Collection[str]) -> None:
        self.by_hash: dict[str, list[tuple[Face, Subject]]] = defaultdict(list)
        query = select(Face, Subject).join_from(Face, Subject)
        for face, subject in session.execute(
            query.where(Face.collection_pk == collection_pk, Face.sha256.in_(hashes))
        ):
            self.by_hash[face.sha256].append((face, subject))
        self.unnamed: dict[str, list[UnsortedFace | DismissedFace]] = defaultdict(list)
        for table in (UnsortedFace, DismissedFace):
            theirs = table.collection_pk == collection_pk, table.sha256.in_(hashes)
            rows: Iterable[Any] = session.scalars(select(table).where(*theirs))
            for row in rows:
                self.unnamed[row.sha256].append(row)

    def at(self, sha256: str, box: Box) -> tuple[Face, Subject] | None:
        return next((pair for pair in self.by_hash[sha256] if is_same_face(Box(*pair[0].box), box)), None)

    def unnamed_at(self, sha256: str, box: Box) -> UnsortedFace | DismissedFace | None:
        return next((row for row in self.unnamed[sha256] if is_same_face(Box(*row.box), box)), None)


def fill_blanks(stored: FaceColumns, given: Mapping[str, Any]) -> None:
    """A repeat may bring the reference or metadata that the face lacks. It replaces neither."""
    stored.reference = stored.reference or given.get("reference")
    if stored.meta == {}:
        stored.meta = given.get("meta", {})


def is_poorer(session: Session, stored: Face, found: FoundFace) -> bool:
    pixels = face_image(session.get_one(FacePixels, stored.pk)).pixels
    return max(found.image.pixels.shape[:2]) >= _FINER * max(pixels.shape[:2])


def earlier_face(
    db: Database, collection_pk: int, sha256: str, subject_id: str
) -> tuple[FaceView, FoundFace] | None:
    """The subject's face from this file, as it is stored."""
    with db.read() as session:
        for face, subject in KnownFaces(session, collection_pk, [sha256]).by_hash[sha256]:
            if subject.id == subject_id:
                image = face_image(session.get_one(FacePixels, face.pk))
                return face_view(face, subject), FoundFace(Box(*face.box), image, detector=face.detector)
    return None


def found_again(recognizer: Recognizer, data: bytes, stored: FoundFace) -> FoundFace:
    """That very face with all that its file holds, or else as it is stored.

    It is sought by its box: today's detector may see more faces in the file, and pick someone else's.
    """
    if stored.detector == LOSSY_DETECTOR:
        with suppress(InvalidError):
            if is_same_face((found := recognizer.enrollable(data, Search(box=stored.box))).box, stored.box):
                return found
    return stored
