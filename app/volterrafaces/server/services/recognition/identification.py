"""Naming the faces of an upload."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Model
from volterrafaces.errors import InvalidError
from volterrafaces.gallery import results
from volterrafaces.imaging.draw import draw_votes
from volterrafaces.imaging.quality import is_featureless
from volterrafaces.imaging.types import FoundFace
from volterrafaces.schemas.recognition import (
    CandidateView,
    ExplanationView,
    Identification,
    IdentifiedFace,
    PatchView,
)
from volterrafaces.server.cache.live_model import Label
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.state import CollectionState, StaleStateError, with_fresh_state
from volterrafaces.server.db.tables import Face
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.uploads import Picture, no_face, sight


@dataclass(frozen=True)
class Recognition:
    """The answer, beside the faces that it is about."""

    found: list[FoundFace]
    answer: Identification


def prepare_probes(ctx: Context, model: Model, faces: list[FoundFace]) -> Bytes:
    with ctx.decoding:
        return np.stack([model.prepare(face.image) for face in faces])


def identify(
    ctx: Context,
    ref: CollectionRef,
    data: Picture,
    top_k: int = 5,
    explain: bool = False,
    min_face: int | None = None,
) -> Recognition:
    def attempt(state: CollectionState) -> Recognition:
        framing, faces = sight(ctx, data, state.framing, state.framing_inferred, min_face)
        live = ctx.cache.live(state, framing)
        if not faces:
            return Recognition([], Identification(model_version=live.version, faces=[]))
        prepared = prepare_probes(ctx, live.model, faces)
        with live.gallery(state) as gallery:
            verdicts = gallery.identify(prepared, state.false_match_rate, top_k, explain)
            labels = live.labels(subject for verdict in verdicts for subject in _subjects_of(verdict))
        views = [_view(ctx, face, verdict, labels) for face, verdict in zip(faces, verdicts, strict=True)]
        return Recognition(faces, Identification(model_version=live.version, faces=views))

    return with_fresh_state(ctx.db, ref, attempt)


def _subjects_of(verdict: results.Identification) -> list[int]:
    patches = verdict.explanation.patches if verdict.explanation else ()
    return [candidate.subject for candidate in verdict.candidates] + [patch.subject for patch in patches]


def _view(
    ctx: Context, face: FoundFace, verdict: results.Identification, labels: dict[int, Label]
) -> IdentifiedFace:
    decision = "unknown" if verdict.decision == "unknown" or is_featureless(face.image) else verdict.decision
    named = labels[verdict.candidates[0].subject] if decision == "match" else None
    return IdentifiedFace(
        box=face.box,
        turn=face.turn,
        decision=decision,
        subject=named.name if named else None,
        subject_id=named.id if named else None,
        score=verdict.score,
        threshold=verdict.threshold,
        candidates=[
            CandidateView(
                subject=labels[c.subject].name, subject_id=labels[c.subject].id, score=c.score, votes=c.votes
            )
            for c in verdict.candidates
        ],
        explanation=_explanation(ctx, verdict.explanation, labels) if verdict.explanation else None,
    )


def _explanation(ctx: Context, explanation: results.Explanation, labels: dict[int, Label]) -> ExplanationView:
    closest = ctx.db.first(select(Face.id).where(Face.pk == explanation.closest_face))
    if closest is None:
        raise StaleStateError
    patches = [
        PatchView(
            **vars(patch) | {"subject": labels[patch.subject].name, "subject_id": labels[patch.subject].id}
        )
        for patch in explanation.patches
    ]
    return ExplanationView(patches=patches, closest_face_id=closest.id, margin=explanation.margin)


def votes_png(
    ctx: Context, ref: CollectionRef, data: bytes, index: int, min_face: int | None = None
) -> bytes:
    """The aligned face at `index`, with each patch's vote for or against the first candidate."""
    recognition = identify(ctx, ref, data, top_k=1, explain=True, min_face=min_face)
    if not recognition.found:
        raise no_face()
    if index >= len(recognition.found):
        raise InvalidError("no_such_face", f"The image shows {len(recognition.found)} faces, counted from 0.")
    face = recognition.answer.faces[index]
    patches = [
        (p.x, p.y, p.width, p.height, p.subject_id == face.candidates[0].subject_id, p.strength)
        for p in (face.explanation.patches if face.explanation else [])
    ]
    return draw_votes(recognition.found[index].image, patches)
