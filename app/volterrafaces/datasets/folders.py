"""Whose picture each file is, in a folder or an archive that holds a folder a person."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NoReturn

from volterrafaces.datasets.layout import Parts, person_depth
from volterrafaces.errors import InvalidError

_SYSTEM_NAMES = {"__macosx", "@eadir", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"}


@dataclass(frozen=True)
class Entry:
    """A file, by the path that was given. Either `person` or `skipped` is set.

    `clutter` is hidden or left by an operating system; `loose` is in nobody's folder. A person's file may
    still be no image: its bytes decide that, not its name.
    """

    path: str
    person: str | None = None
    skipped: Literal["clutter", "loose"] | None = None


def sort_out(paths: Iterable[str], level: int | None = None) -> list[Entry]:
    """One entry for each relative, slash-separated file path, in order.

    The person is the folder at `level`, from 1, however deep the file lies in it.
    Without one, the layout decides.
    """
    split = [(path, PurePosixPath(path.lstrip("/")).parts) for path in paths]
    depth = level - 1 if level else person_depth([parts for _, parts in split if not _is_clutter(parts)])
    entries = []
    for path, parts in split:
        if _is_clutter(parts):
            entries.append(Entry(path, skipped="clutter"))
        elif len(parts) < depth + 2:
            entries.append(Entry(path, skipped="loose"))
        else:
            entries.append(Entry(path, unicodedata.normalize("NFC", parts[depth]).strip()))
    return entries


def walk(root: Path, level: int | None = None) -> list[Entry]:
    """The entries of the regular files under `root`, sorted. Each one is at `root / entry.path`."""
    if not root.is_dir():
        raise InvalidError("not_a_folder", f"{root} is not a folder.")
    paths: list[str] = []
    for name, folders, files in os.walk(root, onerror=_refuse, followlinks=True):
        folder = Path(name)
        inside = folder.relative_to(root)
        above = [folder, *(root / parent for parent in inside.parents)]
        # A link back up the tree would never end.
        folders[:] = [
            child
            for child in folders
            if not _is_clutter((child,))
            and not any(seen.resolve().is_relative_to((folder / child).resolve()) for seen in above)
        ]
        paths += [(inside / file).as_posix() for file in files if (folder / file).is_file()]
    return sort_out(sorted(paths), level)


def _refuse(error: OSError) -> NoReturn:
    raise InvalidError("unreadable_folder", f"Cannot read {error.filename}: {error.strerror}.")


def _is_clutter(parts: Parts) -> bool:
    return not parts or any(part.startswith(".") or part.lower() in _SYSTEM_NAMES for part in parts)
