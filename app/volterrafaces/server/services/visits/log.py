"""The log of visits, which a collection keeps only while its `keep_visits_days` is set."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.digest import digest_of
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.visits import KeptVisit, VisitFilter
from volterrafaces.server.db.columns import AnyRow, AnySelect, now
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection, lock_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.state import read_state
from volterrafaces.server.db.tables import Collection, LoggedVisit, Subject, UnsortedFace
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.erasure import erase_visits
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.sorting.intake import Draft, add_unsorted, draft_of, unsorted_count
from volterrafaces.server.services.sorting.removal import erase_expired
from volterrafaces.video.visits import Visit

# Visits erased in one transaction.
_BATCH = 1000


def keep(ctx: Context, ref: CollectionRef, visits: Sequence[Visit], time: float) -> None:
    """`time` is the present, on the visits' own clock. Nothing is kept of somebody erased while in view."""
    with ctx.db.read() as session:
        if not (visits and find_collection(session, ref).keep_visits_days):
            return
    state, present = read_state(ctx.db, ref), now()
    visits, drafts = [visit for visit in visits if not visit.withdrawn], {}
    for visit in visits:
        # A face that is too poor to enroll is of no use among the unsorted.
        with suppress(InvalidError):
            if visit.decision == "unknown":
                drafts[visit.id] = draft_of(
                    ctx.recognizer(state), visit.found, digest_of(visit.found.image.pixels)
                )
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        for visit in visits if collection.keep_visits_days else ():
            start, end = (present - timedelta(seconds=max(time - at, 0)) for at in (visit.start, visit.end))
            row = LoggedVisit(
                collection_pk=collection.pk,
                decision=visit.decision,
                score=visit.score,
                started_at=start,
                ended_at=end,
            )
            if visit.subject_id:
                theirs = Subject.collection_pk == collection.pk, Subject.id == visit.subject_id
                if (subject_pk := session.scalar(select(Subject.pk).where(*theirs))) is None:
                    continue
                row.subject_pk = subject_pk
            elif visit.id in drafts and collection.framing == state.framing:
                row.unsorted_pk = _keep_face(ctx, session, collection, drafts[visit.id], end)
            session.add(row)


def _keep_face(
    ctx: Context, session: Session, collection: Collection, draft: Draft, end: datetime
) -> int | None:
    """The face's key, if there is room. Visitors get half of the places, so that no camera blocks uploads."""
    visitors = UnsortedFace.collection_pk == collection.pk, UnsortedFace.expires_at.is_not(None)
    taken = max(
        2 * (session.scalar(select(func.count()).where(*visitors)) or 0), unsorted_count(session, collection)
    )
    if taken >= (limit := ctx.settings.max_unsorted_faces):
        return None
    draft.columns["expires_at"] = end + _span(collection)
    (placed,) = add_unsorted(session, collection, [draft], limit)
    same = UnsortedFace.collection_pk == collection.pk, UnsortedFace.id == (placed.face and placed.face.id)
    return session.scalar(select(UnsortedFace.pk).where(*same))


def _span(collection: Collection) -> timedelta:
    return timedelta(days=collection.keep_visits_days or 0)


def _expired(collection: Collection) -> ColumnElement[bool]:
    return LoggedVisit.ended_at <= now() - _span(collection)


def list_visits(ctx: Context, ref: CollectionRef, wanted: VisitFilter) -> Page[KeptVisit]:
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        query: AnySelect = select(LoggedVisit, Subject, UnsortedFace.id)
        query = query.select_from(LoggedVisit).outerjoin(Subject).outerjoin(UnsortedFace)
        query = query.where(LoggedVisit.collection_pk == collection.pk, ~_expired(collection))
        if wanted.subject_id is not None:
            query = query.where(Subject.pk == find(session, Subject, collection.pk, wanted.subject_id).pk)
        if since := wanted.since:
            query = query.where(LoggedVisit.ended_at >= _within_reach(since))
        return paged(session, query, LoggedVisit.pk, wanted, lambda row: _view(row, collection), True)


def _within_reach(time: datetime) -> datetime:
    """In UTC, which the first and the last day of the calendar may not have."""
    aware = time if time.tzinfo else time.replace(tzinfo=UTC)
    return min(max(aware, datetime(2000, 1, 1, tzinfo=UTC)), datetime(9000, 1, 1, tzinfo=UTC)).astimezone(UTC)


def _view(row: AnyRow, collection: Collection) -> KeptVisit:
    visit, subject, face_id = row[:3]
    return KeptVisit(
        id=visit.id,
        decision=visit.decision,
        subject=subject and subject.name,
        subject_id=subject and subject.id,
        display_name=subject and subject.display_name,
        score=visit.score,
        started_at=visit.started_at,
        ended_at=visit.ended_at,
        expires_at=visit.ended_at + _span(collection),
        face_id=face_id,
    )


def erase_log(ctx: Context, ref: CollectionRef) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        audit.record(session, "visits.clear", collection, collection.id)
        erase_visits(session, collection)


def erase_expired_visits(ctx: Context) -> None:
    """One batch of each collection's visits, and of its visitors' faces."""
    erase_expired(ctx)

    def some(collection: Collection) -> AnySelect:
        query: AnySelect = select(LoggedVisit.pk).where(LoggedVisit.collection_pk == collection.pk)
        return query.where(_expired(collection)).limit(_BATCH)

    with ctx.db.read() as session:
        keeping = session.scalars(select(Collection).where(Collection.keep_visits_days.is_not(None))).all()
        due = [collection.pk for collection in keeping if session.scalar(some(collection))]
    for pk in due:
        with ctx.db.write() as session:
            if collection := lock_collection(session, pk):
                erase_visits(session, collection, LoggedVisit.pk.in_(session.scalars(some(collection)).all()))
