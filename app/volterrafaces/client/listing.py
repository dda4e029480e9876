"""A list that the service holds."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, Generic

from volterrafaces.client.connection import Connection, Reply, given
from volterrafaces.errors import InvalidError
from volterrafaces.schemas.paging import Page

_SHOWN = 20


class Listing(Generic[Reply]):
    """Each loop over it reads the list afresh, a page at a time. A notebook shows the first items."""

    def __init__(self, connection: Connection, kind: type[Reply], path: str, /, **filters: Any) -> None:
        self._connection = connection
        self._kind = kind
        self._path = path
        self._filters = filters

    def __iter__(self) -> Iterator[Reply]:
        return self._items(1000)

    def __bool__(self) -> bool:
        return next(self._items(1), None) is not None

    def __repr__(self) -> str:
        return f"<The list at {self._path}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        lines = [repr(item) for item in islice(self._items(_SHOWN + 1), _SHOWN + 1)]
        return {"text/plain": "\n".join(lines[:_SHOWN] + ["..."] * (len(lines) > _SHOWN)) or "[]"}

    def _items(self, limit: int) -> Iterator[Reply]:
        kind, cursor = Page[self._kind], None  # type: ignore[name-defined]
        while True:
            params = given(**self._filters, limit=limit, cursor=cursor)
            page = self._connection.call(kind, "GET", self._path, params=params)
            yield from page.items
            if (cursor := page.next_cursor) is None:
                return

    def _where(self, **filters: Any) -> "Listing[Reply]":
        return Listing(self._connection, self._kind, self._path, **filters)

    def _at(self, id: str | int, action: str = "") -> str:
        """An item's path. An id such as `..` would make it the path of something else."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", str(id), re.ASCII):
            raise InvalidError("invalid_request", f"{id!r:.80} is no id of anything in {self._path}.")
        return f"{self._path}/{id}{action}"

    def _item(self, method: str, path: str, **options: Any) -> Reply:
        return self._connection.call(self._kind, method, path, **options)
