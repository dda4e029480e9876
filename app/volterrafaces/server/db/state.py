"""The one row that tells a request which model answers, and how fresh a replica must be."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import bindparam, select

from volterrafaces.imaging.types import Framing
from volterrafaces.server.db.columns import now
from volterrafaces.server.db.database import WAIT_SECONDS, Database, busy
from volterrafaces.server.db.lookup import CollectionRef, no_collection
from volterrafaces.server.db.tables import Collection

Result = TypeVar("Result")


class CollectionState(NamedTuple):
    pk: int
    name: str
    engine: str
    options: dict[str, Any]
    framing: Framing
    framing_inferred: bool
    false_match_rate: float
    engine_is_default: bool
    rate_is_default: bool
    active_model_id: str | None
    revision: int
    enrollment_paused_until: datetime | None


class StaleStateError(Exception):
    """The active model or the framing changed since the state was read. Read it again."""


_columns = Collection.__table__.c
_STATES = select(*(_columns[field] for field in CollectionState._fields))
_STATE = _STATES.where(_columns.pk == bindparam("pk"))


def read_state(db: Database, ref: CollectionRef) -> CollectionState:
    row = db.look_up(_STATE, pk=ref.pk)
    if row is None:
        raise no_collection(ref.name)
    return CollectionState(*row)


def after_pause(db: Database, ref: CollectionRef, state: CollectionState) -> CollectionState:
    """The state once new faces may be stored. An activation holds them back to catch up with them."""
    deadline = time.monotonic() + WAIT_SECONDS
    while state.enrollment_paused_until and state.enrollment_paused_until > now():
        if time.monotonic() > deadline:
            raise busy("EnrollmentPaused")
        time.sleep(0.02)
        state = read_state(db, ref)
    return state


def all_states(db: Database) -> dict[int, CollectionState]:
    """By `pk`, the latest changed first."""
    with db.connect() as connection:
        rows = connection.execute(_STATES.order_by(_columns.last_change_at.desc()))
        return {row.pk: CollectionState(*row) for row in rows}


def with_fresh_state(
    db: Database, ref: CollectionRef, attempt: Callable[[CollectionState], Result]
) -> Result:
    """Run `attempt` again for as long as other writers overtake it."""
    for _ in range(20):
        with suppress(StaleStateError):
            return attempt(read_state(db, ref))
    raise busy()
