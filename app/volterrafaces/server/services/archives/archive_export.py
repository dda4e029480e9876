"""A collection as a stream of ZIP bytes.

One transaction copies the records aside. The images follow in short transactions of their own, so that a slow
client holds nothing of the database.
"""

import io
import zipfile
from collections.abc import Generator, Iterable, Iterator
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
from volterrafaces.server.db.defaults import engine_in_force, rate_in_force
from volterrafaces.server.db.lookup import CollectionRef, confirm, find_collection
from volterrafaces.server.db.stored_faces import ENROLLED, UNSORTED
from volterrafaces.server.db.tables import Collection, DismissedFace, Face, Subject, UnsortedFace
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.archives import archive_format as layout
from volterrafaces.server.services.context import Context

_BATCH = 64
_IN_MEMORY_BYTES = 4 << 20
_CHUNK_BYTES = 128 << 10


@dataclass(frozen=True)
class _Snapshot:
    collection: Collection
    # Each file's records, by its path.
    records: dict[str, IO[bytes]]
    # Those of the enrolled and of the unsorted faces whose images are written so far.
    written: dict[str, IO[bytes]]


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

            def spools(*paths: str) -> dict[str, IO[bytes]]:
                return {path: opened.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES)) for path in paths}

            collection = find_collection(session, ref)
            snapshot = _Snapshot(collection, spools(*layout.COUNTS), spools(layout.FACES, layout.UNSORTED))
            _copy_records(session, snapshot)
            files = opened.pop_all()
    except OSError:
        raise UnavailableError("storage_full", "There is no room in the temporary folder.") from None
    # A full or busy database is just when someone needs their data out.
    with suppress(UnavailableError), ctx.db.write() as session:
        audit.record(session, "collection.export", snapshot.collection, snapshot.collection.id)
    return _stream(ctx, ref, snapshot, files)


def _face_records(table: type[Face | UnsortedFace], own: Any) -> AnySelect:
    return select(
        table.id, own, table.sha256, table.reference, table.meta.label("metadata"), table.created_at
    )


def _copy_records(session: Session, snapshot: _Snapshot) -> None:
    subjects: AnySelect = select(Subject.id, Subject.name, Subject.display_name, Subject.enabled)
    sources: dict[str, tuple[type[Subject | Face | UnsortedFace | DismissedFace], AnySelect]] = {
        layout.SUBJECTS: (Subject, subjects.add_columns(Subject.meta.label("metadata"), Subject.created_at)),
        layout.FACES: (Face, _face_records(Face, Subject.id.label("subject_id")).join_from(Face, Subject)),
        layout.UNSORTED: (UnsortedFace, _face_records(UnsortedFace, UnsortedFace.expires_at)),
        layout.DISMISSED: (DismissedFace, select(DismissedFace.sha256, DismissedFace.box)),
    }
    for path, (table, query) in sources.items():
        file = snapshot.records[path]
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
    subjects: set[str | None] = set()
    for path, written in snapshot.written.items():
        while batch := [from_json(line) for line in islice(snapshot.records[path], _BATCH)]:
            images = _images(ctx, snapshot.collection, [face["id"] for face in batch])
            for face in batch:
                if image := images.get(face["id"]):
                    archive.writestr(layout.image_path(face.get("subject_id"), face["id"]), image.pop("png"))
                    written.write(to_json(face | image) + b"\n")
                    subjects.add(face.get("subject_id"))
            yield
        written.seek(0)
    subjects |= _living_subjects(ctx, snapshot.collection)
    kept_subjects = (line for line in snapshot.records[layout.SUBJECTS] if from_json(line)["id"] in subjects)
    files: dict[str, Iterable[bytes]] = {
        **snapshot.records,
        **snapshot.written,
        layout.SUBJECTS: kept_subjects,
    }
    counts = {}
    for path, lines in files.items():
        counts[layout.COUNTS[path]] = yield from _write_lines(archive, path, lines)
    archive.writestr(layout.MANIFEST, _manifest(ctx, snapshot.collection, counts))


def _images(ctx: Context, collection: Collection, ids: list[str]) -> dict[str, dict[str, Any]]:
    """With the fields that change when a finer copy replaces an image. A face may be named by now."""
    images = {}
    with ctx.db.read() as session:
        for faces, pixels, _ in (ENROLLED, UNSORTED):
            query: AnySelect = select(faces.id, faces.box, faces.detector, pixels.alignment, pixels.png)
            query = query.join_from(faces, pixels).where(
                faces.collection_pk == collection.pk, faces.id.in_(ids)
            )
            images.update({row.id: row._asdict() for row in session.execute(query)})
    return images


def _living_subjects(ctx: Context, collection: Collection) -> set[str]:
    with ctx.db.read() as session:
        return set(session.scalars(select(Subject.id).where(Subject.collection_pk == collection.pk)))


def _write_lines(archive: zipfile.ZipFile, path: str, lines: Iterable[bytes]) -> Generator[None, None, int]:
    """Returns their number."""
    count = 0
    with archive.open(zipfile.ZipInfo(path, now().timetuple()[:6]), "w", force_zip64=True) as entry:
        for line in lines:
            entry.write(line)
            count += 1
            yield
    return count


def _manifest(ctx: Context, collection: Collection, counts: dict[str, int]) -> bytes:
    settings = {field: getattr(collection, field) for field in layout.CollectionRecord.model_fields}
    settings["engine"] = engine_in_force(collection, ctx.settings.models_path)
    settings["false_match_rate"] = rate_in_force(collection, ctx.settings.models_path)
    manifest = {
        "format": layout.FORMAT,
        "version": layout.VERSION,
        "exported_at": now(),
        "collection": settings,
        **counts,
    }
    return to_json(manifest, indent=2)
