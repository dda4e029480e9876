"""One-to-one questions: is this that subject, and do these two photos show one person?"""

from pydantic import BaseModel

from volterrafaces.gallery import results
from volterrafaces.imaging.quality import is_featureless
from volterrafaces.imaging.types import Box, FoundFace
from volterrafaces.server.db.lookup import find
from volterrafaces.server.db.state import CollectionState, with_fresh_state
from volterrafaces.server.db.tables import Subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.identification import prepare_probes
from volterrafaces.server.services.recognition.uploads import Pick, Picture, no_face, only_face, sight


class Verification(BaseModel):
    match: bool
    score: float
    threshold: float


class VerifiedFace(Verification):
    box: Box


class Comparison(Verification):
    """The best of `faces`, which are those of the second photo."""

    source_box: Box
    faces: list[VerifiedFace]


def _verified(face: FoundFace, verdict: results.Verification, *others: FoundFace) -> VerifiedFace:
    match = verdict.match and not any(is_featureless(each.image) for each in (face, *others))
    return VerifiedFace(match=match, score=verdict.score, threshold=verdict.threshold, box=face.box)


def _best(faces: list[VerifiedFace]) -> VerifiedFace:
    return max(faces, key=lambda face: (face.match, face.score))


def verify_each(
    ctx: Context, name: str, subject_id: str, data: Picture, min_face: int | None = None
) -> list[VerifiedFace]:
    """Each face of the upload against one subject."""

    def attempt(state: CollectionState) -> list[VerifiedFace]:
        with ctx.db.read() as session:
            subject = find(session, Subject, state.pk, subject_id).pk
        framing, faces = sight(ctx, data, state.framing, state.framing_inferred, min_face)
        if not faces:
            raise no_face()
        live = ctx.replica.live(state, framing)
        prepared = prepare_probes(ctx, live.model, faces)
        with live.gallery(state) as gallery:
            verdicts = [gallery.verify(row[None], subject, state.false_match_rate) for row in prepared]
        return [_verified(face, verdict) for face, verdict in zip(faces, verdicts, strict=True)]

    return with_fresh_state(ctx.db, name, attempt)


def verify(
    ctx: Context, name: str, subject_id: str, data: bytes, min_face: int | None = None
) -> VerifiedFace:
    return _best(verify_each(ctx, name, subject_id, data, min_face))


def compare(
    ctx: Context, name: str, source: Picture, target: Picture, pick: Pick | None = None
) -> Comparison:
    """The one face of `source` against each face of `target`, by the collection's model and rate."""

    def attempt(state: CollectionState) -> Comparison:
        framing, sources = sight(ctx, source, state.framing, state.framing_inferred, pick=pick)
        inferred = state.framing_inferred or state.framing is None
        reference, faces = only_face(sources), sight(ctx, target, framing, inferred, pick=pick).faces
        if not faces:
            raise no_face()
        live = ctx.replica.live(state, framing)
        prepared = prepare_probes(ctx, live.model, [reference, *faces])
        with live.gallery(state) as gallery:
            verdicts = gallery.compare(prepared[0], prepared[1:], state.false_match_rate)
        verified = [
            _verified(face, verdict, reference) for face, verdict in zip(faces, verdicts, strict=True)
        ]
        best = _best(verified).model_dump(exclude={"box"})
        return Comparison(**best, source_box=reference.box, faces=verified)

    return with_fresh_state(ctx.db, name, attempt)
