"""The log of who changed what. It holds ids and the labels of keys, and never a person's name."""

from contextvars import ContextVar
from typing import NamedTuple

from sqlalchemy import and_, delete, func, select
from sqlalchemy.orm import Session

from volterrafaces.schemas.access import AuditView
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import AuditEntry, Collection, Face, Subject
from volterrafaces.server.services.context import Context


class Actor(NamedTuple):
    key_id: str
    key_label: str | None = None


# The key behind the current request.
actor: ContextVar[Actor] = ContextVar("actor", default=Actor("service"))  # noqa: B039


def record(
    session: Session,
    action: str,
    collection: Collection | None,
    target_id: str,
    target_label: str | None = None,
) -> None:
    session.add(
        AuditEntry(
            **actor.get()._asdict(),
            action=action,
            collection_id=collection.id if collection else None,
            target_id=target_id,
            target_label=target_label,
        )
    )


def _entries() -> AnySelect:
    """Each entry with what is still there of its collection and its person."""
    face = and_(Face.collection_pk == Collection.pk, Face.id == AuditEntry.target_id)
    subject = and_(Subject.collection_pk == Collection.pk, Subject.id == AuditEntry.target_id)
    subject_id = func.coalesce(
        select(Subject.id).where(subject).correlate(Collection, AuditEntry).scalar_subquery(),
        select(Subject.id).join(Face).where(face).correlate(Collection, AuditEntry).scalar_subquery(),
    )
    query = select(
        *AuditEntry.__table__.c, Collection.name.label("collection"), subject_id.label("subject_id")
    )
    return query.outerjoin_from(AuditEntry, Collection, Collection.id == AuditEntry.collection_id)


def list_entries(ctx: Context, window: Window) -> Page[AuditView]:
    with ctx.db.read() as session:
        return paged(session, _entries(), AuditEntry.pk, window, AuditView.model_validate, True)


def prune(ctx: Context) -> None:
    with ctx.db.read() as session:
        oldest = session.scalar(select(func.min(AuditEntry.pk))) or 0
        first_kept = (
            (session.scalar(select(func.max(AuditEntry.pk))) or 0) - ctx.settings.kept_audit_entries + 1
        )
    if 0 < oldest < first_kept:
        with ctx.db.write() as session:
            session.execute(delete(AuditEntry).where(AuditEntry.pk < first_kept))
