"""Lists that stay cheap on any page, and skip nothing when rows come and go."""

from collections.abc import Callable
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy.orm import InstrumentedAttribute, Session

from volterrafaces.server.db.columns import AnyRow, AnySelect

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last.")


class Window(BaseModel):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}$", description="The last `next_cursor`.")


def paged(
    session: Session,
    query: AnySelect,
    key: InstrumentedAttribute[int],
    window: Window,
    view: Callable[[AnyRow], Item],
    newest_first: bool = False,
) -> Page[Item]:
    if window.cursor is not None:
        query = query.where(key < int(window.cursor) if newest_first else key > int(window.cursor))
    query = query.add_columns(key.label("cursor")).order_by(key.desc() if newest_first else key)
    rows = session.execute(query.limit(window.limit + 1)).all()
    shown = rows[: window.limit]
    cursor = str(shown[-1].cursor) if len(rows) > len(shown) else None
    return Page(items=[view(row) for row in shown], next_cursor=cursor)
