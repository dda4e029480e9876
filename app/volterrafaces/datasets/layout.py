"""Which level of folders is the people's, by the paths alone, or why that cannot be told."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from volterrafaces.datasets import words
from volterrafaces.datasets.file_names import Parts, is_full_name, name_words, stem_of
from volterrafaces.imaging.limits import IMAGE_SUFFIXES

_NO_PICTURE = re.compile(
    r"^(readme|licen[cs]e|makefile)(\.|$)|\.(txt|md|csv|tsv|json|xml|ya?ml|ini|log|html|pdf|docx?|xlsx?"
    r"|zip|gz|tar|mat|np[yz]|pts|xmp|aae|py|m|sh|js|mov|mp4|avi|mkv|webm)$",
    re.IGNORECASE,
)
# As in E1234, 2024-001 and subject01. A plain 0001 or 12 counts photos.
_MEMBER = re.compile(
    rf"([a-z]{{0,3}}[- ]?[1-9]\d{{3,}}|\d{{4}}-\d{{3,}}|({words.ROLE.pattern})[- ]?\d+)", re.I
)


@dataclass(frozen=True)
class Doubt:
    """A folder that may hold several people, who are in folders at `levels`, or else named by the files."""

    folder: Parts
    people: frozenset[str] = frozenset()
    levels: tuple[int, ...] = ()


# A folder's path, and each picture's way down from it, with the file's name.
_Folders = dict[Parts, list[Parts]]


def person_level(files: list[Parts]) -> tuple[int, Doubt | None]:
    """The level, from 1, below the folders that only wrap the rest. With a doubt, ask the user first."""
    pictures, level = _pictures(files), 1
    while len(folders := _folders_at(pictures, level)) == 1 and _wraps(*next(iter(folders.items()))):
        level += 1
    return level, _doubt_by_folders(folders) or _doubt_by_files(folders) or _doubt_by_name(folders)


def may_be_picture(filename: str) -> bool:
    return not _NO_PICTURE.search(filename)


def _pictures(files: list[Parts]) -> list[Parts]:
    """An odd ending, as in Yale's subject01.happy, counts only where the usual ones are not the rule."""
    possible = [
        (parts, PurePosixPath(parts[-1]).suffix.lower()) for parts in files if may_be_picture(parts[-1])
    ]
    usual = [parts for parts, suffix in possible if not suffix or suffix in IMAGE_SUFFIXES]
    return usual if 2 * len(usual) > len(possible) else [parts for parts, _ in possible]


def _folders_at(pictures: list[Parts], level: int) -> _Folders:
    folders = defaultdict(list)
    for parts in pictures:
        if len(parts) > level:
            folders[parts[:level]].append(parts[level:])
    return folders


def _is_nobody(name: str) -> bool:
    return bool(words.CONTENTS.fullmatch(name.strip()) or words.GROUP.fullmatch(name.strip()))


def _wraps(folder: Parts, inside: list[Parts]) -> bool:
    """Whether a folder that stands alone is above the people."""
    if words.CONTENTS.fullmatch(folder[-1]):
        return True
    strays = sum(len(way) == 1 for way in inside)
    if words.GROUP.fullmatch(folder[-1]):
        return strays < len(inside)
    return len({chain[0] for chain in _chains(inside, years=False)}) > strays


def _chains(inside: list[Parts], years: bool) -> dict[Parts, int]:
    """The folders on each way down that could be a person's, and how far down the last of them is."""
    chains = {}
    for way in {way[:-1] for way in inside}:
        named = {
            depth: part
            for depth, part in enumerate(way, 1)
            if not words.CONTENTS.fullmatch(part) and (years or not words.YEAR.fullmatch(part))
        }
        if named:
            chains[tuple(named.values())] = max(named)
    return chains


def _doubt_by_folders(folders: _Folders) -> Doubt | None:
    # 2019 and 2020 are one person's years, and not two people's numbers, where she has plain neighbours.
    has_people = len(folders) > 1 and any(
        not _is_nobody(folder[-1]) and all(len(way) == 1 for way in inside)
        for folder, inside in folders.items()
    )
    for folder, inside in folders.items():
        is_nobody = _is_nobody(folder[-1])
        chains = _chains(inside, years=is_nobody or not has_people)
        if not chains:
            continue
        last = next(iter(chains))[-1]
        is_someone_else = is_full_name(last) and not is_full_name(folder[-1])
        stands_alone = len(folders) == 1 and _chains(inside, years=False)
        if len(chains) > 1 or is_nobody or is_someone_else or stands_alone:
            levels = sorted({len(folder) + depth for depth in chains.values()})
            return Doubt(folder, frozenset(chain[-1] for chain in chains), tuple(levels[:2]))
    return None


def _doubt_by_files(folders: _Folders) -> Doubt | None:
    """A folder whose files are called after different people, and not after it."""
    alone = len(folders) == 1
    names = {folder: _file_names(folder[-1], inside, alone) for folder, inside in folders.items()}
    # What several people's files are called, such as `happy`, is nobody's name.
    spread = Counter(name for each in names.values() for name in set(each))
    own = {folder: [name for name in each if spread[name] == 1] for folder, each in names.items()}
    mostly_named = 5 * sum(map(len, own.values())) >= 4 * sum(map(len, folders.values()))
    for folder, inside in folders.items():
        full = [name for name in own[folder] if is_full_name(name)]
        if len(set(full)) > 1 and 2 * len(full) > len(inside):
            return Doubt(folder, frozenset(full))
        if len(set(own[folder])) > 1 and (mostly_named or _is_nobody(folder[-1])):
            return Doubt(folder, frozenset(own[folder]))
    return None


def _file_names(folder: str, inside: Iterable[Parts], alone: bool) -> list[str]:
    """Beside other folders, a bare number is far more often a photo's than a member's."""
    own = set(name_words(folder))
    bases = (stem.base for way in inside if (stem := stem_of(way[-1])))
    return [
        base
        for base in bases
        if not own <= set(name_words(base)) and not set(name_words(base)) <= own
        if any(word.isalpha() and word[1:] for word in name_words(base))
        or (_MEMBER.fullmatch(base) and (alone or not base.isdecimal()))
    ]


def _doubt_by_name(folders: _Folders) -> Doubt | None:
    for folder in folders:
        is_album = (
            len(folder) > 1 and words.PICTURES.fullmatch(folder[-2]) and words.YEAR.fullmatch(folder[-1])
        )
        if is_album or _is_nobody(folder[-1]):
            return Doubt(folder)
    return None
