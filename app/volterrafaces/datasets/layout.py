"""Which level of folders is the people's, by the paths alone. The console's folders.js does the same."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.limits import IMAGE_SUFFIXES

Parts = tuple[str, ...]

_NO_PICTURE = re.compile(
    r"^(readme|licen[cs]e|makefile)(\.|$)|\.(txt|md|csv|tsv|json|xml|ya?ml|ini|log|html|pdf|docx?|xlsx?"
    r"|zip|gz|tar|mat|np[yz]|pts|xmp|aae|py|m|sh|js|mov|mp4|avi|mkv|webm)$",
    re.IGNORECASE,
)
# Folders that are named for what they hold, or for a date, and not for whom.
_NO_NAME = re.compile(
    r"(face|photo|picture|pic|image|img|crop|original|export|person|subject)s?|people|all|data(set)?"
    r"|train(ing)?|test|gallery|old|new|(19|20)\d\d([-_. ].*)?",
    re.IGNORECASE,
)


def person_depth(files: list[Parts]) -> int:
    """How many folders lie above each person's. Raises where a guess could make several people one."""
    folders, depth = [parts[:-1] for parts in _pictures(files)], 0
    while True:
        groups = defaultdict(list)
        for folder in folders:
            if len(folder) > depth:
                groups[folder[: depth + 1]].append(folder[depth + 1 :])
        if len(groups) != 1:
            break
        if not _wraps(*groups.popitem()):
            return depth
        depth += 1
    for path, inside in groups.items():
        names = _names(inside)
        if len(names) > 1 or (names and _NO_NAME.fullmatch(path[-1])):
            raise _ambiguous(path, inside)
    return depth


def _pictures(files: list[Parts]) -> list[Parts]:
    """An odd ending, as in Yale's subject01.happy, counts only where the usual ones are not the rule."""
    possible = [
        (parts, PurePosixPath(parts[-1]).suffix.lower())
        for parts in files
        if not _NO_PICTURE.search(parts[-1])
    ]
    usual = [parts for parts, suffix in possible if not suffix or suffix in IMAGE_SUFFIXES]
    return usual if 2 * len(usual) > len(possible) else [parts for parts, _ in possible]


def _wraps(path: Parts, inside: list[Parts]) -> bool:
    """Whether a lone folder is above the people. `inside` has each picture's way down from it."""
    if _NO_NAME.fullmatch(path[-1]):
        return True
    names, strays = _names(inside), inside.count(())
    if len(names) > strays:
        return True
    # 2019 and 2020 may be one person's years, or two people's numbers.
    numbers = {way[0] for way in inside if way and way[0][0].isdigit()}
    if names or len(numbers) > 1:
        raise _ambiguous(path, inside)
    return False


def _names(inside: Iterable[Parts]) -> set[str]:
    """The first folder on each way down that could be a person's."""
    return {next((part for part in way if not _NO_NAME.fullmatch(part)), "") for way in set(inside)} - {""}


def _ambiguous(path: Parts, inside: list[Parts]) -> InvalidError:
    names = _names(inside) or {way[0] for way in inside if way}
    below = min(way.index(name) for way in set(inside) for name in way if name in names)
    shown = ", ".join(map(repr, sorted(names)[:3])) + (" and others" if len(names) > 3 else "")
    return InvalidError(
        "ambiguous_folders",
        f"{'/'.join(path)!r} may be one person, or hold the people {shown}. Put each person's pictures "
        f"directly in one folder, or give the folder to the command line with --person-level {len(path)} "
        f"for the first reading or --person-level {len(path) + below + 1} for the second.",
    )
