"""A collection as a stream of ZIP bytes.

One transaction copies the records aside. The images follow in short transactions of their own, so that a slow
client holds nothing of the database.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic_core import from_json, to_json
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from volterrafaces.datasets.zips import too_large
from volterrafaces.errors import UnavailableError
from volterrafaces.server.db.columns import AnySelect, now
from volterrafaces.server.db.lookup import CollectionRef, confirm, find_collection
from volterrafaces.server.db.tables import Collection, Face, FacePixels, Subject
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.archives import archive_format as layout
from volterrafaces.server.services.context import Context

_BATCH = 64
_IN_MEMORY_BYTES = 4 << 20
_CHUNK_BYTES = 128 << 10


@dataclass(frozen=True)
class _Snapshot:
    collection: Collection
    subjects: IO[bytes]
    faces: IO[bytes]
    # The records of the faces that are written so far.
    written: IO[bytes]


class _Outlet(io.RawIOBase):
    """Where the ZIP is written. It cannot seek, so `ZipFile` never goes back."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: Any) -> int:
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        data, self.waiting = bytes(self.waiting), bytearray()
        return data


def export_collection(ctx: Context, ref: CollectionRef) -> Iterator[bytes]:
    """Whatever can be refused is refused here, before the first byte is asked for."""
    try:
        with ExitStack() as opened, ctx.db.read() as session:
            spools = (opened.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES)) for _ in range(3))
            snapshot = _Snapshot(find_collection(session, ref), *spools)
            _copy_records(session, snapshot)
            files = opened.pop_all()
    except OSError:
        raise UnavailableError("storage_full", "There is no room in the temporary folder.") from None
    # A full or busy database is just when someone needs their data out.
    with suppress(UnavailableError), ctx.db.write() as session:
        audit.record(session, "collection.export", snapshot.collection, snapshot.collection.id)
    return _stream(ctx, ref, snapshot, files)


def _copy_records(session: Session, snapshot: _Snapshot) -> None:
    subjects: AnySelect = select(Subject.id, Subject.name, Subject.display_name, Subject.enabled)
    subjects = subjects.add_columns(Subject.meta.label("metadata"), Subject.created_at)
    faces: AnySelect = select(Face.id, Subject.id.label("subject_id"), Face.sha256, Face.created_at)
    faces = faces.join_from(Face, Subject)
    for table, query, file in ((Subject, subjects, snapshot.subjects), (Face, faces, snapshot.faces)):
        theirs = table.collection_pk == snapshot.collection.pk
        if (session.scalar(select(func.count()).where(theirs)) or 0) > layout.MAX_RECORDS:
            raise too_large(
                f"An archive holds at most {layout.MAX_RECORDS:,} {table.__tablename__}. "
                "Back up the database instead."
            )
        query = query.where(theirs).order_by(table.pk).execution_options(yield_per=500)
        for row in session.connection().execute(query):
            file.write(to_json(row._asdict()) + b"\n")
        file.seek(0)


def _stream(ctx: Context, ref: CollectionRef, snapshot: _Snapshot, files: ExitStack) -> Iterator[bytes]:
    outlet = _Outlet()

    def chunk() -> bytes:
        # If the key or the collection is gone, breaking off is better than a sound archive of half of it.
        confirm(ctx.db, ref)
        return outlet.take()

    with files, zipfile.ZipFile(outlet, "w") as archive:
        for _ in _write(ctx, snapshot, archive):
            if len(outlet.waiting) >= _CHUNK_BYTES:
                yield chunk()
    yield chunk()


def _write(ctx: Context, snapshot: _Snapshot, archive: zipfile.ZipFile) -> Iterator[None]:
    """Pauses after each piece. The records go last, so that they can leave out what is erased meanwhile."""
    subjects: set[str] = set()
    face_count = 0
    while batch := [from_json(line) for line in islice(snapshot.faces, _BATCH)]:
        images = _images(ctx, snapshot.collection, [face["id"] for face in batch])
        for face in batch:
            if image := images.get(face["id"]):
                archive.writestr(layout.image_path(face["subject_id"], face["id"]), image.pop("png"))
                snapshot.written.write(to_json(face | image) + b"\n")
                subjects.add(face["subject_id"])
                face_count += 1
        yield
    subjects |= _living_subjects(ctx, snapshot.collection)
    subjects &= {from_json(line)["id"] for line in snapshot.subjects}
    snapshot.subjects.seek(0)
    snapshot.written.seek(0)
    kept_subjects = (line for line in snapshot.subjects if from_json(line)["id"] in subjects)
    yield from _write_lines(archive, layout.SUBJECTS, kept_subjects)
    yield from _write_lines(archive, layout.FACES, snapshot.written)
    archive.writestr(layout.MANIFEST, _manifest(snapshot.collection, len(subjects), face_count))


def _images(ctx: Context, collection: Collection, ids: list[str]) -> dict[str, dict[str, Any]]:
    """With the fields that change when a finer copy replaces an image."""
    query: AnySelect = select(Face.id, Face.box, Face.detector, FacePixels.alignment, FacePixels.png)
    query = query.join_from(Face, FacePixels).where(Face.collection_pk == collection.pk, Face.id.in_(ids))
    with ctx.db.read() as session:
        return {row.id: row._asdict() for row in session.execute(query)}


def _living_subjects(ctx: Context, collection: Collection) -> set[str]:
    with ctx.db.read() as session:
        return set(session.scalars(select(Subject.id).where(Subject.collection_pk == collection.pk)))


def _write_lines(archive: zipfile.ZipFile, path: str, lines: Iterable[bytes]) -> Iterator[None]:
    with archive.open(zipfile.ZipInfo(path, now().timetuple()[:6]), "w", force_zip64=True) as entry:
        for line in lines:
            entry.write(line)
            yield


def _manifest(collection: Collection, subject_count: int, face_count: int) -> bytes:
    manifest = {
        "format": layout.FORMAT,
        "version": layout.VERSION,
        "exported_at": now(),
        "collection": {field: getattr(collection, field) for field in layout.CollectionRecord.model_fields},
        "subject_count": subject_count,
        "face_count": face_count,
    }
    return to_json(manifest, indent=2)
