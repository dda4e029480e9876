"""Lists that stay cheap on any page, and skip nothing when rows come and go."""

from collections.abc import Callable

from sqlalchemy.orm import InstrumentedAttribute, Session

from volterrafaces.schemas.paging import Item, Page, Window
from volterrafaces.server.db.columns import AnyRow, AnySelect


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
