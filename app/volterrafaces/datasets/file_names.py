"""People's names from their files' names: `Ada Lovelace (2).jpg` is Ada Lovelace's."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from volterrafaces.datasets import words

Parts = tuple[str, ...]

_MAX_STEM = 255
_ENDING = re.compile(r"(\.(jpe?g|png|heic))?\.[a-z][a-z\d]{1,11}$", re.IGNORECASE)
_COPY = re.compile(r"^copy of | (- )?(copy|kopie|copie|copia)( \(?\d+\)?)?$", re.IGNORECASE)
_BRACKETED = re.compile(r" ?\((\d{1,3})\)$")
_DATED = re.compile(rf"[- ]\(?({words.DATE.pattern})\)?$")
_NUMBERED = re.compile(r"(?:[-. #]|(?<=[^\W\d]))(\d+)$")
_CODE = re.compile(r"[a-z]?|[A-Z]{1,3}")
_SEPARATORS = " -.,\u2013"
# A larger number is a member's, and part of the name.
_MOST_PHOTOS = 999
# A count of photos has gaps where some were deleted, but does not leap.
_MOST_DELETED = 20


@dataclass(frozen=True)
class Named:
    person: str | None = None
    skipped: Literal["unnamed", "unclear_name"] | None = None


@dataclass(frozen=True)
class Stem:
    """A file's name without its ending: `base`, and then perhaps a number or a date."""

    whole: str
    base: str
    number: int | None = None
    mark: Literal["bracketed", "numbered", "dated"] | None = None


def stem_of(filename: str) -> Stem | None:
    """None where the name is a camera's, or only describes the picture."""
    if len(filename) > _MAX_STEM:
        return None
    text = " ".join(_ENDING.sub("", unicodedata.normalize("NFC", filename).strip()).replace("_", " ").split())
    if words.AUTOMATIC.fullmatch(text := _COPY.sub("", text)):
        return None
    stem = _split(_without_views(text))
    is_described = not stem.base or words.CONTENTS.fullmatch(stem.base) or words.GROUP.fullmatch(stem.base)
    return None if is_described or words.ROLE.fullmatch(stem.base) else stem


def _split(text: str) -> Stem:
    if found := _BRACKETED.search(text):
        inner = _split(_without_views(text[: found.start()]))
        return inner if inner.mark else Stem(text, inner.base, int(found[1]), "bracketed")
    if (found := _DATED.search(text)) and is_full_name(text[: found.start()]):
        return Stem(text, text[: found.start()].strip(_SEPARATORS), mark="dated")
    if (found := _NUMBERED.search(text)) and _may_count_photos(text[: found.start()], found[0], found[1]):
        return Stem(text, _without_views(text[: found.start()]), int(found[1]), "numbered")
    return Stem(text, text)


def _may_count_photos(base: str, tail: str, digits: str) -> bool:
    """In `Student 7`, `EMP-123`, `2024-001` and `7b12`, the number is who it is."""
    last = base.strip(_SEPARATORS).rpartition(" ")[2]
    if words.ROLE.fullmatch(last) or _CODE.fullmatch(base) or int(digits) > _MOST_PHOTOS:
        return False
    return not _has_digit(last) or (tail != digits and len(digits) < 3)


def _without_views(text: str) -> str:
    """`Ada Lovelace - front` is `Ada Lovelace`."""
    pieces = re.split(r"([-., ]+)", text)
    while pieces and words.VIEW.fullmatch(pieces[-1].strip("()")):
        del pieces[-2:]
    return "".join(pieces).strip(" -,")


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def name_words(text: str) -> list[str]:
    """The words, folded, whatever separates them."""
    return re.findall(r"[^-_.,\s]+", text.casefold())


def is_full_name(text: str) -> bool:
    """Two words or more, or one in a script that has no capitals, and none of them a common word."""
    found = [word for word in name_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)) if not _has_digit(word)]
    if any(each.fullmatch(word) for word in found for each in (words.VIEW, words.CONTENTS, words.ROLE)):
        return False
    return len(found) > 1 or any(unicodedata.category(letter) == "Lo" for letter in text)


def names_of(files: list[Parts]) -> list[Named]:
    """Each file's person. Where a file may be someone else's or someone new, it gets none."""
    stems = [stem_of(parts[-1]) for parts in files]
    names = _resolved([stem for stem in stems if stem])
    spellings: dict[str, set[str]] = defaultdict(set)
    places: dict[str, set[Parts]] = defaultdict(set)
    for parts, stem in zip(files, stems, strict=True):
        if stem and (name := names[stem]):
            spellings[_key(name)].add(name)
            places[_key(name)].add(_place(parts[:-1], name))
    # Capitals sort first, and a space before a hyphen.
    spelling = {key: min(each, key=lambda name: (name.isupper(), name)) for key, each in spellings.items()}
    # `1.jpg` among names is a counter. Among its like, it is a member's number.
    counters = {key for key in spelling if key.isdigit() and len(key) < 4}
    if 2 * sum(map(_has_digit, spelling)) > len(spelling):
        counters = set()

    def named(stem: Stem | None) -> Named:
        if stem is None or (key := _key(names[stem] or "")) in counters:
            return Named(skipped="unnamed")
        # One name in two folders may be two people's.
        return Named(spelling[key]) if len(places[key]) == 1 else Named(skipped="unclear_name")

    return [named(stem) for stem in stems]


def _key(name: str) -> str:
    return " ".join(name_words(name))


def _place(folders: Parts, name: str) -> Parts:
    return tuple(each for each in folders if not words.CONTENTS.fullmatch(each) and _key(each) != _key(name))


def _resolved(stems: list[Stem]) -> dict[Stem, str | None]:
    """Whether each number counts one person's photos or tells people apart, by the other files."""
    keys = {stem: _key(stem.base) for stem in stems}
    files = Counter(keys.values())
    bare = {key for stem, key in keys.items() if stem.mark is None}
    # Photos are counted from the start for each person. Members are not.
    starts = {key for stem, key in keys.items() if stem.number in (0, 1)}

    def resolve(stem: Stem, key: str) -> str | None:
        if stem.mark is None:
            return stem.base
        if stem.mark == "dated":
            return stem.whole if files[key] == 1 else None
        if stem.mark == "numbered" and files[key] > 1 and (stem.number or 0) > files[key] + _MOST_DELETED:
            return None
        if key in bare:
            return stem.base
        if is_full_name(stem.base):
            return stem.base if key in starts or files[key] == 1 or stem.mark == "bracketed" else None
        if stem.mark == "numbered" and _has_digit(stem.base) and len(stem.base) < 5:
            return stem.whole if files[key] == 1 else None
        if files[key] == 1:
            return stem.base if key in starts or stem.mark == "bracketed" else stem.whole
        return stem.base if key in starts and len(starts) > 1 else None

    return {stem: resolve(stem, key) for stem, key in keys.items()}
