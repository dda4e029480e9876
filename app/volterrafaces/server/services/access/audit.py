"""The log of who changed what. It holds ids only."""

from contextvars import ContextVar

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from volterrafaces.schemas.access import AuditView
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import AuditEntry, Collection
from volterrafaces.server.services.context import Context

# The id of the key behind the current request.
actor: ContextVar[str] = ContextVar("actor", default="service")


def record(session: Session, action: str, collection: Collection | None, target_id: str) -> None:
    collection_id = collection.id if collection else None
    session.add(
        AuditEntry(key_id=actor.get(), action=action, collection_id=collection_id, target_id=target_id)
    )


def list_entries(ctx: Context, window: Window) -> Page[AuditView]:
    with ctx.db.read() as session:
        view = AuditView.model_validate
        return paged(session, select(AuditEntry), AuditEntry.pk, window, lambda row: view(row[0]), True)


def prune(ctx: Context) -> None:
    with ctx.db.read() as session:
        oldest = session.scalar(select(func.min(AuditEntry.pk))) or 0
        first_kept = (
            (session.scalar(select(func.max(AuditEntry.pk))) or 0) - ctx.settings.kept_audit_entries + 1
        )
    if 0 < oldest < first_kept:
        with ctx.db.write() as session:
            session.execute(delete(AuditEntry).where(AuditEntry.pk < first_kept))
