"""Whose picture each file is, in a folder or an archive. Every client goes by these rules."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NoReturn

from volterrafaces.datasets.file_names import Parts, names_of
from volterrafaces.datasets.layout import Doubt, may_be_picture, person_level
from volterrafaces.errors import InvalidError

Skipped = Literal["clutter", "loose", "not_an_image", "unnamed", "unclear_name"]

WHY_SKIPPED: dict[Skipped, str] = {
    "clutter": "The file is hidden, or was left by an operating system.",
    "loose": "The file is in nobody's folder.",
    "not_an_image": "The file is no picture.",
    "unnamed": "The file's name is nobody's. Rename it after the person.",
    "unclear_name": "Files with names like this one's may show one person or several. Call one person's "
    "`Ada.jpg` and `Ada (2).jpg`, in one folder, and give different people different names.",
}

_SYSTEM_NAMES = {
    "__macosx", "icon\r", "network trash folder", "temporary items", "lost+found",
    "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "recycler", "system volume information",
    "@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "@__thumb",
}  # fmt: skip


@dataclass(frozen=True)
class Entry:
    """A file, by the path that was given. Either `person` or `skipped` is set.

    A person's file may still be no image: its bytes decide that, not its name.
    """

    path: str
    person: str | None = None
    skipped: Skipped | None = None


@dataclass(frozen=True)
class Reading:
    """An entry for each path, where the people are the folders at `level`, or with None the files' names."""

    level: int | None
    entries: list[Entry]

    @property
    def people(self) -> list[str]:
        return sorted({entry.person for entry in self.entries if entry.person is not None})


@dataclass(frozen=True)
class Layout:
    """One reading, or a question for the user and the readings that answer it, the likeliest first."""

    readings: list[Reading]
    question: str | None = None


def read_layout(paths: Iterable[str], level: int | None = None, names_from_files: bool = False) -> Layout:
    """For relative, slash-separated file paths. `level` counts from 1, however deep a file lies below it."""
    if level and names_from_files:
        raise InvalidError(
            "invalid_level", "Give a person level, or take names from the files, but not both."
        )
    files = [(path, PurePosixPath(path.lstrip("/")).parts) for path in paths]
    if level or names_from_files:
        return Layout([_reading(files, level)])
    level, doubt = person_level([parts for _, parts in files if not _is_clutter(parts)])
    usual = _reading(files, level)
    if doubt is None and usual.people:
        return Layout([usual])
    by_files = [each for each in [_reading(files, None)] if each.people]
    if doubt is None:
        question = "No picture is in a person's folder, as in ada/1.jpg. The files may be named after people."
        return Layout(by_files, question) if by_files else Layout([usual])
    deeper = [_reading(files, each) for each in doubt.levels]
    readings = [*by_files, usual] if doubt.people and not deeper else [*deeper, usual, *by_files]
    return Layout(readings, _question(doubt))


def sort_out(paths: Iterable[str], level: int | None = None, names_from_files: bool = False) -> list[Entry]:
    """One entry for each path, in order. Where there is a question, the error says how to answer it."""
    layout = read_layout(paths, level, names_from_files)
    if layout.question is None:
        return layout.readings[0].entries
    in_order = sorted(layout.readings, key=lambda reading: (reading.level is None, reading.level))
    raise InvalidError(
        "ambiguous_folders" if in_order[0].level else "no_people",
        f"{layout.question} Give each person a folder of their own, or pass "
        + ", or ".join(f"{_option(reading)} for {_some(reading.people)}" for reading in in_order)
        + ".",
    )


def _reading(files: list[tuple[str, Parts]], level: int | None) -> Reading:
    wanted = [parts for _, parts in files if not _is_clutter(parts)]
    pictures = [] if level else [parts for parts in wanted if may_be_picture(parts[-1])]
    names = dict(zip(pictures, names_of(pictures), strict=True))

    def entry(path: str, parts: Parts) -> Entry:
        if _is_clutter(parts):
            return Entry(path, skipped="clutter")
        if level is None:
            named = names.get(parts)
            return Entry(path, named.person, named.skipped) if named else Entry(path, skipped="not_an_image")
        if len(parts) <= level:
            return Entry(path, skipped="loose")
        return Entry(path, unicodedata.normalize("NFC", parts[level - 1]).strip())

    return Reading(level, [entry(*each) for each in files])


def _question(doubt: Doubt) -> str:
    others = f"the people {_some(doubt.people)}" if doubt.people else "pictures of several"
    return f"{'/'.join(doubt.folder)!r} may be one person, or hold {others}."


def _option(reading: Reading) -> str:
    if reading.level is None:
        return "--names-from-files (names_from_files=true)"
    return f"--person-level {reading.level} (person_level={reading.level})"


def _some(people: Iterable[str]) -> str:
    names = sorted(people)
    return ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3:,} more" if names[3:] else "")


def walk(root: Path, level: int | None = None, names_from_files: bool = False) -> list[Entry]:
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
    return sort_out(sorted(paths), level, names_from_files)


def _refuse(error: OSError) -> NoReturn:
    raise InvalidError("unreadable_folder", f"Cannot read {error.filename}: {error.strerror}.")


def _is_clutter(parts: Parts) -> bool:
    return not parts or any(part.startswith((".", "~$")) or part.lower() in _SYSTEM_NAMES for part in parts)
