"""The groups of unsorted faces, each with the enrolled person whom it matches."""

from sqlalchemy import select

from volterrafaces.schemas.sorting import GroupFilter, Groups, GroupView, Suggestion
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.state import CollectionState, with_fresh_state
from volterrafaces.server.db.stored_faces import UNSORTED, stored_faces
from volterrafaces.server.db.tables import Subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.sorting.signed_faces import grouped_faces


def list_groups(ctx: Context, ref: CollectionRef, wanted: GroupFilter) -> Groups:
    def attempt(state: CollectionState) -> Groups:
        faces, grouping = grouped_faces(ctx, ref, ctx.recognizer(state))
        groups = [rows for rows in grouping.groups() if len(rows) >= wanted.min_size]
        start = int(wanted.cursor or 0)
        page = groups[start : start + wanted.limit]
        firsts = [int(faces.pks[rows[0]]) for rows in page]
        suggestions = _suggestions(ctx, state, firsts) if state.active_model_id else {}
        return Groups(
            items=[
                GroupView(
                    face_ids=[faces.ids[row] for row in rows.tolist()], suggestion=suggestions.get(first)
                )
                for rows, first in zip(page, firsts, strict=True)
            ],
            next_cursor=str(start + len(page)) if start + len(page) < len(groups) else None,
            total=len(groups),
        )

    return with_fresh_state(ctx.db, ref, attempt)


def _suggestions(ctx: Context, state: CollectionState, pks: list[int]) -> dict[int, Suggestion]:
    recognizer, known = ctx.recognizer(state), ctx.sorting.suggested(state)
    unasked = [pk for pk in pks if pk not in known]
    for pk, face in stored_faces(ctx.db, UNSORTED, recognizer.store.model.engine, unasked):
        person = recognizer.suggest(face)
        known[pk] = (person.subject_id, person.score) if person else None
    matched = {pk: match for pk in pks if (match := known.get(pk))}
    with ctx.db.read() as session:
        theirs = Subject.collection_pk == state.pk, Subject.id.in_({id for id, _ in matched.values()})
        names = dict(session.execute(select(Subject.id, Subject.name).where(*theirs)).all())
    return {
        pk: Suggestion(subject=names[id], subject_id=id, score=score)
        for pk, (id, score) in matched.items()
        if id in names
    }
