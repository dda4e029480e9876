"""Reading a ZIP that a client sent. Nothing is unpacked to disk, so a path is only ever a label."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from volterrafaces.datasets.folders import Entry, sort_out
from volterrafaces.errors import InvalidError, ProductError, TooLargeError, UnreadableError

MAX_PATH_LENGTH = 1024
MAX_PATH_DEPTH = 32
# Images hardly compress, so an archive that grows more than this is no archive of images.
MAX_GROWTH = 100
_FREE_GROWTH_BYTES = 64 << 20
_DIRECTORY_BYTES_AN_ENTRY = 256
_DIRECTORY_RECORD = b"PK\x01\x02"
_ENCRYPTED, _UTF8 = 0x1, 0x800
_UNICODE_PATH = 0x7075
# What no Western name has when it is read as code page 437: a symbol, or three accented letters in a row.
_GARBLED = re.compile(r"[^\0-\x7fÀ-ÖØ-öø-ÿªº]|[^\0-\x7f]{3}")


@dataclass(frozen=True)
class Limits:
    entries: int
    # Of the archive, and of all that it holds once unpacked.
    size: int


def too_large(cause: str) -> TooLargeError:
    return TooLargeError("archive_too_large", cause)


@contextmanager
def _damage_as(code: str, detail: str) -> Iterator[None]:
    try:
        yield
    except ProductError:
        raise
    except UnicodeDecodeError:
        raise _unknown_encoding() from None
    except Exception:  # On damaged files, zipfile raises nearly every built-in type.
        raise UnreadableError(code, detail) from None


class _Screened:
    """The file as `ZipFile` sees it while it opens.

    `ZipFile` reads the directory in one piece and makes an object of each record, whatever count the
    archive declares. That read is the one chance to refuse it cheaply.
    """

    def __init__(self, file: IO[bytes], entries: int) -> None:
        self._file = file
        self._entries = entries
        self.opening = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if not self.opening:
            return self._file.read(size)
        if size <= self._entries * _DIRECTORY_BYTES_AN_ENTRY:
            data = self._file.read(size)
            if data.count(_DIRECTORY_RECORD) <= self._entries:
                return data
        raise too_large(f"The archive lists more than {self._entries:,} entries, or as much in long names.")


def _unknown_encoding() -> InvalidError:
    return InvalidError(
        "unknown_name_encoding",
        "The archive's names are in an encoding that it does not state, such as Shift-JIS or GBK. Zip it "
        "with UTF-8 names (in 7-Zip, with the parameter cu=on), or unpack it and enroll the folder.",
    )


def _unicode_name(info: zipfile.ZipInfo) -> str | None:
    """From the name as it was stored, since only some versions of zipfile read the Unicode Path field."""
    if info.flag_bits & _UTF8:
        return info.orig_filename
    stored = name = info.orig_filename.encode("cp437")
    at = 0
    while at + 4 <= len(info.extra):
        kind, size = struct.unpack_from("<HH", info.extra, at)
        field = info.extra[at + 4 : (at := at + 4 + size)]
        # The checksum shows that no other tool has renamed the file since.
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(stored)):
            name = field[5:] or stored
    try:
        return name.decode()  # macOS and Linux write UTF-8 without saying so.
    except UnicodeError:
        return None


def _path(info: zipfile.ZipInfo) -> str:
    name = (_unicode_name(info) or info.orig_filename).partition("\0")[0].replace("\\", "/")
    if len(name) > MAX_PATH_LENGTH or name.count("/") > MAX_PATH_DEPTH:
        raise too_large(f"A path has more than {MAX_PATH_LENGTH} characters or {MAX_PATH_DEPTH} folders.")
    return name


class Archive:
    """`files` pairs each slash-separated path with its entry. A path may occur twice."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        packed = file.seek(0, io.SEEK_END)
        screened: Any = _Screened(file, limits.entries)
        with _damage_as("not_an_archive", "The file is not a ZIP archive, or is truncated or damaged."):
            self._zip = zipfile.ZipFile(screened)
        screened.opening = False
        entries = ((_path(info), info) for info in self._zip.infolist())
        self.files = [(path, info) for path, info in entries if not path.endswith("/")]
        unpacked = sum(info.file_size for _, info in self.files)
        if unpacked > limits.size:
            raise too_large(f"The archive unpacks to more than {limits.size >> 30} GiB.")
        if unpacked > max(_FREE_GROWTH_BYTES, MAX_GROWTH * packed):
            raise too_large(f"The archive unpacks to more than {MAX_GROWTH} times its size.")

    def entries(self, level: int | None = None, names_from_files: bool = False) -> list[Entry]:
        """Whose picture each of `files` is. Garbled names are refused where they would name someone."""
        unstated = {path for path, info in self.files if _unicode_name(info) is None}
        garbled = unstated if any(map(_GARBLED.search, unstated)) else set()
        try:
            entries = sort_out((path for path, _ in self.files), level, names_from_files)
        except InvalidError:
            # Half of a two-byte letter may be a backslash, which makes folders where there were none.
            if garbled:
                raise _unknown_encoding() from None
            raise
        if any(each.path in garbled and not (each.person or "").isascii() for each in entries):
            raise _unknown_encoding()
        return entries

    def read(self, info: zipfile.ZipInfo, limit: int) -> bytes:
        if info.file_size > limit:
            raise TooLargeError("entry_too_large", f"The file is larger than {limit:,} bytes.")
        with self._open(info) as entry:
            return entry.read(info.file_size + 1)

    def lines(self, info: zipfile.ZipInfo, limit: int) -> Iterator[bytes]:
        with self._open(info) as entry:
            while line := entry.readline(limit + 1):
                if len(line) > limit:
                    raise too_large(f"A line is longer than {limit:,} bytes.")
                yield line

    @contextmanager
    def _open(self, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        if info.flag_bits & _ENCRYPTED:
            raise UnreadableError("encrypted_entry", "The file is encrypted. Zip it with no password.")
        # zipfile unpacks the other methods with no bound on memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError(
                "unsupported_compression", "The file is packed with another method than Deflate or Store."
            )
        with (
            _damage_as("corrupt_entry", "The file is damaged in the archive."),
            self._zip.open(info) as entry,
        ):
            yield entry
