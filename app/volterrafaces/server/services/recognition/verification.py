"""One-to-one questions: is this that subject, and do these two photos show one person?"""

from volterrafaces.gallery import results
from volterrafaces.imaging.quality import is_featureless
from volterrafaces.imaging.types import FoundFace
from volterrafaces.schemas.recognition import Comparison, VerifiedFace
from volterrafaces.server.db.lookup import CollectionRef, find
from volterrafaces.server.db.state import CollectionState, with_fresh_state
from volterrafaces.server.db.tables import Subject
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.identification import prepare_probes
from volterrafaces.server.services.recognition.uploads import Pick, Picture, no_face, only_face, sight


def _verified(face: FoundFace, verdict: results.Verification, *others: FoundFace) -> VerifiedFace:
    match = verdict.match and not any(is_featureless(each.image) for each in (face, *others))
    return VerifiedFace(match=match, score=verdict.score, threshold=verdict.threshold, box=face.box)


def _best(faces: list[VerifiedFace]) -> VerifiedFace:
    return max(faces, key=lambda face: (face.match, face.score))


def verify_each(
    ctx: Context, ref: CollectionRef, subject_id: str, data: Picture, min_face: int | None = None
) -> list[VerifiedFace]:
    """Each face of the upload against one subject."""

    def attempt(state: CollectionState) -> list[VerifiedFace]:
        with ctx.db.read() as session:
            subject = find(session, Subject, state.pk, subject_id).pk
        framing, faces = sight(ctx, data, state.framing, state.framing_inferred, min_face)
        if not faces:
            raise no_face()
        live = ctx.cache.live(state, framing)
        prepared = prepare_probes(ctx, live.model, faces)
        with live.gallery(state) as gallery:
            verdicts = [gallery.verify(row[None], subject, state.false_match_rate) for row in prepared]
        return [_verified(face, verdict) for face, verdict in zip(faces, verdicts, strict=True)]

    return with_fresh_state(ctx.db, ref, attempt)


def verify(
    ctx: Context, ref: CollectionRef, subject_id: str, data: bytes, min_face: int | None = None
) -> VerifiedFace:
    return _best(verify_each(ctx, ref, subject_id, data, min_face))


def compare(
    ctx: Context, ref: CollectionRef, source: Picture, target: Picture, pick: Pick | None = None
) -> Comparison:
    """The one face of `source` against each face of `target`, by the collection's model and rate."""

    def attempt(state: CollectionState) -> Comparison:
        framing, sources = sight(ctx, source, state.framing, state.framing_inferred, pick=pick)
        inferred = state.framing_inferred or state.framing is None
        reference, faces = only_face(sources), sight(ctx, target, framing, inferred, pick=pick).faces
        if not faces:
            raise no_face()
        live = ctx.cache.live(state, framing)
        prepared = prepare_probes(ctx, live.model, [reference, *faces])
        with live.gallery(state) as gallery:
            verdicts = gallery.compare(prepared[0], prepared[1:], state.false_match_rate)
        verified = [
            _verified(face, verdict, reference) for face, verdict in zip(faces, verdicts, strict=True)
        ]
        best = _best(verified).model_dump(exclude={"box"})
        return Comparison(**best, source_box=reference.box, faces=verified)

    return with_fresh_state(ctx.db, ref, attempt)
