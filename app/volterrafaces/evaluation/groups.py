"""The operator's own CSV of person and group. Nothing about anyone is inferred."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from volterrafaces.datasets.file_names import name_words
from volterrafaces.errors import InvalidError

NO_GROUP = "(no group)"

Table = list[list[str]]


def read_tables(path: Path) -> list[Table]:
    """The file's cells under each separator that spreadsheets write. The names tell which is meant."""
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        readers = [csv.reader(io.StringIO(text), delimiter=each, skipinitialspace=True) for each in ",;\t"]
        return [[[cell.strip() for cell in row] for row in reader] for reader in readers]
    except (UnicodeDecodeError, csv.Error):
        raise InvalidError(
            "invalid_groups", f"{path} is not a CSV in UTF-8. Save it as 'CSV UTF-8'."
        ) from None


def group_members(tables: list[Table], people: Collection[str]) -> dict[str, set[str]]:
    """Each group's people, by name. A person may be in several, and those in none are in NO_GROUP."""
    readings = [(table, *columns) for table in tables if (columns := _columns(table))]
    groups = max((_members(*reading, set(people)) for reading in readings), key=_size, default={})
    if not groups:
        raise InvalidError(
            "invalid_groups",
            "The groups' file names nobody in the data. It needs two columns, the person and then the group, "
            f"or a header with `person` and `group`. Names are the folders', as in {min(people)!r}.",
        )
    rest = set(people).difference(*groups.values())
    return dict(sorted(groups.items())) | ({NO_GROUP: rest} if rest else {})


def _columns(table: Table) -> tuple[int, int] | None:
    for row in table:
        titles = [cell.casefold() for cell in row]
        if "group" in titles and (
            person := next((each for each in ("person", "name") if each in titles), None)
        ):
            return titles.index(person), titles.index("group")
    used = sorted({column for row in table for column, cell in enumerate(row) if cell})
    return (used[0], used[1]) if len(used) == 2 else None


def _members(table: Table, person: int, group: int, people: set[str]) -> dict[str, set[str]]:
    """`ada lovelace` is `Ada_Lovelace`, unless another's name is as like it, and `night` is `Night`."""
    alike, groups, titles = defaultdict(set), defaultdict[str, set[str]](set), dict[str, str]()
    for name in people:
        alike[tuple(name_words(name))].add(name)
    for row in table:
        if len(row) > max(person, group) and row[group]:
            meant = {row[person]} & people or alike[tuple(name_words(row[person]))]
            if len(meant) == 1:
                groups[titles.setdefault(row[group].casefold(), row[group])] |= meant
    return groups


def _size(groups: dict[str, set[str]]) -> int:
    return sum(map(len, groups.values()))
