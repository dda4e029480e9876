"""The gallery check: what the last training found doubtful, for as long as it still applies."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, aliased

from volterrafaces.gallery import results
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.trainings import FindingFilter, FindingView
from volterrafaces.server.db.columns import AnyRow, AnySelect
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import Collection, Face, Finding, Subject
from volterrafaces.server.services.context import Context


def replace_findings(
    session: Session, collection: Collection, findings: Sequence[results.Finding], faces: Sequence[int]
) -> None:
    """`faces` are the training set's rows. What was deleted or relabelled during the training is left out."""
    session.execute(delete(Finding).where(Finding.collection_pk == collection.pk))
    subjects = set(session.scalars(select(Subject.pk).where(Subject.collection_pk == collection.pk)))
    named = [faces[finding.row] for finding in findings if finding.row is not None]
    owner = dict(session.execute(select(Face.pk, Face.subject_pk).where(Face.pk.in_(named))).all())
    for finding in findings:
        face = None if finding.row is None else faces[finding.row]
        applies = finding.subject in subjects if face is None else owner.get(face) == finding.subject
        if applies and (finding.other_subject is None or finding.other_subject in subjects):
            session.add(
                Finding(
                    collection_pk=collection.pk,
                    kind=finding.kind,
                    strength=finding.strength,
                    subject_pk=finding.subject,
                    face_pk=face,
                    other_subject_pk=finding.other_subject,
                )
            )


def _view(row: AnyRow) -> FindingView:
    return FindingView(**dict(zip(FindingView.model_fields, row, strict=False)))


def list_findings(ctx: Context, ref: CollectionRef, wanted: FindingFilter) -> Page[FindingView]:
    other = aliased(Subject)
    query: AnySelect = (
        select(Finding.kind, Finding.strength, Subject.name, Subject.id, Face.id, other.name, other.id)
        .join_from(Finding, Subject, Finding.subject_pk == Subject.pk)
        .outerjoin(Face, Finding.face_pk == Face.pk)
        .outerjoin(other, Finding.other_subject_pk == other.pk)
    )
    if wanted.kind:
        query = query.where(Finding.kind == wanted.kind)
    with ctx.db.read() as session:
        query = query.where(Finding.collection_pk == find_collection(session, ref).pk)
        return paged(session, query, Finding.pk, wanted, _view)
