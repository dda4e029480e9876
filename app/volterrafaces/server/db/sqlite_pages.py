"""Where a deleted row survives in SQLite's file, and how to wipe it there.

`secure_delete` zeroes a deleted cell and every freed page. But when SQLite rebalances a b-tree, it leaves
copies of the cells that it moves in the unallocated gap in the middle of a page, and those outlast the rows.
No statement short of `VACUUM` reaches that gap, and SQLite never reads it. https://sqlite.org/fileformat.html
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

# A b-tree page begins with its type. Other pages are zero or begin with a page number, whose first byte is
# under 2 in a file of fewer pages than this: 512 GB.
MOST_PAGES = 1 << 25
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_PAGE_HEADER = struct.Struct(">BxxHH")
_LOG_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24


class Pages:
    """The database's file as numbered pages, from 1."""

    def __init__(self, path: Path, page_bytes: int) -> None:
        # Never closed: closing any descriptor of a file drops this process's SQLite locks on it.
        self._file = os.open(path, os.O_RDWR)
        self._log = Path(f"{path.resolve()}-wal")
        self._page_bytes = page_bytes

    def in_log(self) -> set[int]:
        """The pages that have a version in the write-ahead log."""
        with self._log.open("rb") as log:
            end = log.seek(0, os.SEEK_END)
            frames = range(_LOG_HEADER_BYTES, end, _FRAME_HEADER_BYTES + self._page_bytes)
            return {int.from_bytes(os.pread(log.fileno(), 4, frame)) for frame in frames}

    def with_remains(self, pages: Iterable[int]) -> set[int]:
        return {page for page in pages if self._remains(page)}

    def wipe(self, pages: Iterable[int]) -> None:
        """The log must be empty, and nobody may write."""
        for page in pages:
            if gap := self._remains(page):
                os.pwrite(self._file, bytes(len(gap)), gap.start)
        os.fsync(self._file)

    def _remains(self, page: int) -> range | None:
        """The page's gap, as places in the file, if anything is left in it."""
        start = (page - 1) * self._page_bytes
        # The first page holds the file's header and the schema, and no row.
        header = os.pread(self._file, _PAGE_HEADER.size, start) if page > 1 else b""
        if len(header) < _PAGE_HEADER.size or header[0] not in _HEADER_BYTES:
            return None
        kind, cells, content = _PAGE_HEADER.unpack(header)
        gap = range(start + _HEADER_BYTES[kind] + 2 * cells, start + (content or 1 << 16))
        return gap if os.pread(self._file, len(gap), gap.start) != bytes(len(gap)) else None
