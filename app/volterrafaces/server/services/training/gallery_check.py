"""The gallery check: what the last training found doubtful, for as long as it still applies."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, aliased

from volterrafaces.errors import NotFoundError
from volterrafaces.gallery import results
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.trainings import FindingFilter, FindingView
from volterrafaces.server.db.columns import AnyRow, AnySelect
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import Collection, Face, Finding, Subject
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context


def replace_findings(
    session: Session, collection: Collection, findings: Sequence[results.Finding], faces: Sequence[int]
) -> None:
    """`faces` are the training set's rows. What was deleted or relabelled during the training is left out."""
    session.execute(delete(Finding).where(Finding.collection_pk == collection.pk, ~Finding.dismissed))
    dismissed = set(
        map(_about, session.scalars(select(Finding).where(Finding.collection_pk == collection.pk)))
    )
    subjects = set(session.scalars(select(Subject.pk).where(Subject.collection_pk == collection.pk)))
    named = [faces[finding.row] for finding in findings if finding.row is not None]
    owner = dict(session.execute(select(Face.pk, Face.subject_pk).where(Face.pk.in_(named))).all())
    for finding in findings:
        face = None if finding.row is None else faces[finding.row]
        applies = finding.subject in subjects if face is None else owner.get(face) == finding.subject
        row = Finding(
            collection_pk=collection.pk,
            kind=finding.kind,
            strength=finding.strength,
            subject_pk=finding.subject,
            face_pk=face,
            other_subject_pk=finding.other_subject,
        )
        known = finding.other_subject is None or finding.other_subject in subjects
        if applies and known and _about(row) not in dismissed:
            session.add(row)


def _about(row: Finding) -> str:
    face, other = (None if pk is None else str(pk) for pk in (row.face_pk, row.other_subject_pk))
    return results.finding_id(row.kind, str(row.subject_pk), face, other)


def _findings(collection: Collection) -> AnySelect:
    other = aliased(Subject)
    return (
        select(Finding, Subject.name, Subject.id, Face.id, other.name, other.id)
        .join_from(Finding, Subject, Finding.subject_pk == Subject.pk)
        .outerjoin(Face, Finding.face_pk == Face.pk)
        .outerjoin(other, Finding.other_subject_pk == other.pk)
        .where(Finding.collection_pk == collection.pk)
    )


def _view(row: AnyRow) -> FindingView:
    finding, subject, subject_id, face_id, other, other_id = row[:6]
    return FindingView(
        id=results.finding_id(finding.kind, subject_id, face_id, other_id),
        kind=finding.kind,
        strength=finding.strength,
        subject=subject,
        subject_id=subject_id,
        face_id=face_id,
        other_subject=other,
        other_subject_id=other_id,
    )


def list_findings(ctx: Context, ref: CollectionRef, wanted: FindingFilter) -> Page[FindingView]:
    with ctx.db.read() as session:
        query = _findings(find_collection(session, ref)).where(~Finding.dismissed)
        if wanted.kind:
            query = query.where(Finding.kind == wanted.kind)
        return paged(session, query, Finding.pk, wanted, _view)


def dismiss_finding(ctx: Context, ref: CollectionRef, id: str) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        row = next((row for row in session.execute(_findings(collection)).all() if _view(row).id == id), None)
        if row is None:
            raise NotFoundError("finding_not_found", "The gallery check has no such finding.")
        if not row[0].dismissed:
            row[0].dismissed = True
            audit.record(session, "subject.dismiss_finding", collection, _view(row).subject_id)
