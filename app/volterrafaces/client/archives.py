"""ZIPs to and from a collection. They are streamed, so their size does not matter."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, BinaryIO

import httpx

from volterrafaces.client.connection import Connection, PathInput, Reply, given
from volterrafaces.detection.choice import Pick
from volterrafaces.errors import InvalidError
from volterrafaces.schemas.access import Me
from volterrafaces.schemas.collections import Imported
from volterrafaces.schemas.file_results import FileResults

# Told how many bytes have been moved so far.
Progress = Callable[[int], object]

_ZIP = "application/zip"
# An archive is answered when all of it is stored, which can take an hour.
_TIMEOUT = httpx.Timeout(300, connect=10, read=None)


def _unwatched(_: int) -> None:
    pass


@dataclass(frozen=True)
class _Chunks:
    """A file from its start, each time that a request is sent."""

    file: BinaryIO
    progress: Progress

    def __iter__(self) -> Iterator[bytes]:
        self.file.seek(0)
        while chunk := self.file.read(1 << 20):
            yield chunk
            self.progress(self.file.tell())


class Archives:
    def __init__(self, connection: Connection, collection_path: str) -> None:
        self._connection = connection
        self._path = collection_path

    def enroll(
        self,
        archive: PathInput,
        *,
        pick: Pick | None = None,
        person_level: int | None = None,
        names_from_files: bool = False,
        progress: Progress = _unwatched,
    ) -> FileResults:
        """Enroll a ZIP with a folder, or a file, for each person. Sending it again makes no duplicates."""
        options = given(pick=pick, person_level=person_level, names_from_files=names_from_files)
        return self._send(FileResults, "/faces/bulk", archive, progress, **options)

    def restore(self, archive: PathInput, *, progress: Progress = _unwatched) -> Imported:
        """Fill the collection, which must be new or empty, from an export."""
        return self._send(Imported, "/import", archive, progress)

    def download(self) -> Iterator[bytes]:
        """The bytes of an export: the settings, subjects and faces."""
        with self._connection.stream(_ZIP, "GET", f"{self._path}/export") as response:
            yield from response.iter_bytes()

    def export(self, target: PathInput, *, progress: Progress = _unwatched) -> None:
        """Write an export. The file appears whole or not at all, and only its owner can read it."""
        path, partial = Path(target).expanduser(), None
        try:
            with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
                partial = Path(file.name)
                for chunk in self.download():
                    file.write(chunk)
                    progress(file.tell())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            raise InvalidError("unwritable", f"Cannot write {path}: {error.strerror}.") from None
        finally:
            if partial:
                partial.unlink(missing_ok=True)

    def _send(
        self, kind: type[Reply], action: str, archive: PathInput, progress: Progress, **params: Any
    ) -> Reply:
        with Path(archive).expanduser().open("rb") as file:
            # A wrong key should not cost the whole upload.
            self._connection.call(Me, "GET", "/v1/me")
            return self._connection.call(
                kind,
                "POST",
                self._path + action,
                content=_Chunks(file, progress),
                params=params,
                headers={"Content-Type": _ZIP, "Content-Length": str(os.fstat(file.fileno()).st_size)},
                timeout=_TIMEOUT,
            )
