"""Lists that stay cheap on any page, and skip nothing when rows come and go."""

from collections.abc import Callable

from sqlalchemy import func, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from volterrafaces.schemas.paging import Item, Page, Window
from volterrafaces.server.db.columns import AnyRow, AnySelect

_SORTED_CHARACTERS = 64


def paged(
    session: Session,
    query: AnySelect,
    key: InstrumentedAttribute[int],
    window: Window,
    view: Callable[[AnyRow], Item],
    newest_first: bool = False,
) -> Page[Item]:
    if window.cursor is not None:
        last = int(window.cursor.partition(".")[0])
        query = query.where(key < last if newest_first else key > last)
    query = query.add_columns(key.label("cursor")).order_by(key.desc() if newest_first else key)
    return _page(session, query, window, view, lambda row: str(row.cursor))


def paged_by_text(
    session: Session,
    query: AnySelect,
    text: InstrumentedAttribute[str],
    key: InstrumentedAttribute[int],
    window: Window,
    view: Callable[[AnyRow], Item],
) -> Page[Item]:
    """The cursor holds the last row's text too, since that row may be gone by the next page."""
    start = func.substr(text, 1, _SORTED_CHARACTERS)
    if window.cursor is not None:
        last, _, encoded = window.cursor.partition(".")
        last_text = bytes.fromhex(encoded).replace(b"\0", b"").decode(errors="ignore")
        query = query.where(tuple_(start, key) > tuple_(literal(last_text), literal(int(last), key.type)))
    query = query.add_columns(key.label("cursor"), start.label("start")).order_by(start, key)
    return _page(session, query, window, view, lambda row: f"{row.cursor}.{row.start.encode().hex()}")


def _page(
    session: Session,
    query: AnySelect,
    window: Window,
    view: Callable[[AnyRow], Item],
    cursor_after: Callable[[AnyRow], str],
) -> Page[Item]:
    rows = session.execute(query.limit(window.limit + 1)).all()
    shown = rows[: window.limit]
    cursor = cursor_after(shown[-1]) if len(rows) > len(shown) else None
    return Page(items=[view(row) for row in shown], next_cursor=cursor)
