"""From a gallery's verdicts, which know subjects by key, to answers with names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from volterrafaces import answers
from volterrafaces.answers import VerifiedFace
from volterrafaces.gallery import results
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.types import POOR, FoundFace
from volterrafaces.stores.base import Store


def _reason(reason: results.Reason, quality: float) -> results.Reason:
    """A poor face under the threshold may well be someone enrolled, so it is worth another photo."""
    return "poor_quality" if reason == "below_threshold" and quality < POOR else reason


def _unjudged(verdict: results.Identification) -> results.Identification:
    candidates = tuple(replace(each, score=0.0) for each in verdict.candidates)
    return replace(verdict, decision="unknown", reason="poor_quality", score=0.0, candidates=candidates)


def identified(store: Store, verdict: results.Identification, face: FoundFace) -> answers.IdentifiedFace:
    quality = quality_of(face.image)
    verdict = verdict if quality else _unjudged(verdict)
    votes = verdict.explanation.patches if verdict.explanation else ()
    labels = store.labels([each.subject for each in verdict.candidates] + [each.subject for each in votes])

    def labelled(part: results.Candidate | results.PatchVote) -> dict[str, Any]:
        return vars(part) | {"subject": labels[part.subject].name, "subject_id": labels[part.subject].id}

    candidates = tuple(answers.Candidate(**labelled(each)) for each in verdict.candidates)
    decision = verdict.decision
    explanation = None
    if why := verdict.explanation:
        patches = tuple(answers.PatchVote(**labelled(each)) for each in votes)
        explanation = answers.Explanation(patches, store.face_id(why.closest_face), why.margin)
    return answers.IdentifiedFace(
        box=face.box,
        turn=face.turn,
        decision=decision,
        reason=verdict.reason and _reason(verdict.reason, quality),
        subject=candidates[0].subject if decision == "match" else None,
        subject_id=candidates[0].subject_id if decision == "match" else None,
        display_name=labels[verdict.candidates[0].subject].display_name if decision == "match" else None,
        score=verdict.score,
        threshold=verdict.threshold,
        quality=quality,
        candidates=candidates,
        explanation=explanation,
        found=face,
    )


def verified(verdict: results.Verification, face: FoundFace, *others: FoundFace) -> VerifiedFace:
    """`others` are the faces that it was compared with."""
    quality = quality_of(face.image)
    least = min([quality, *(quality_of(other.image) for other in others)])
    match, score = (verdict.match, verdict.score) if least else (False, 0.0)
    reason = None if match else _reason("below_threshold", least)
    return VerifiedFace(match, score, verdict.threshold, reason, quality, face.box)


def resembled(store: Store, found: results.Candidate | None) -> answers.Resemblance | None:
    if found is None:
        return None
    label = store.labels([found.subject])[found.subject]
    return answers.Resemblance(label.name, label.id, found.score)


def most_alike(faces: Sequence[VerifiedFace]) -> VerifiedFace:
    return max(faces, key=lambda face: (face.match, face.score))
