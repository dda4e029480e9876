"""The image files that a command is given."""

import os
from pathlib import Path

from volterrafaces.datasets.folders import walk
from volterrafaces.errors import InvalidError, TooLargeError
from volterrafaces.imaging.limits import MAX_BYTES


def label_of(path: Path | str) -> str:
    """A path as valid text, whatever bytes its name holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_image(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLargeError("entry_too_large", f"The file is larger than {MAX_BYTES >> 20} MiB.")
    return data


def files_in(paths: list[Path]) -> list[Path]:
    """The files, and all but the clutter in the folders."""
    files = []
    for path in paths:
        if path.is_dir():
            files += [path / entry.path for entry in walk(path, level=1) if entry.skipped != "clutter"]
        else:
            files.append(path)
    if not files:
        raise InvalidError("no_files", f"There are no files in {', '.join(map(str, paths))}.")
    return files
