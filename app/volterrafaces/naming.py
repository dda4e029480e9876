"""From a gallery's verdicts, which know subjects by key, to answers with names."""

from collections.abc import Sequence
from typing import Any

from volterrafaces import answers
from volterrafaces.answers import VerifiedFace
from volterrafaces.gallery import results
from volterrafaces.imaging.quality import is_featureless
from volterrafaces.imaging.types import FoundFace
from volterrafaces.stores.base import Store


def _can_match(*faces: FoundFace) -> bool:
    return not any(is_featureless(face.image) for face in faces)


def identified(store: Store, verdict: results.Identification, face: FoundFace) -> answers.IdentifiedFace:
    votes = verdict.explanation.patches if verdict.explanation else ()
    labels = store.labels([each.subject for each in verdict.candidates] + [each.subject for each in votes])

    def labelled(part: results.Candidate | results.PatchVote) -> dict[str, Any]:
        return vars(part) | {"subject": labels[part.subject].name, "subject_id": labels[part.subject].id}

    candidates = tuple(answers.Candidate(**labelled(each)) for each in verdict.candidates)
    decision = verdict.decision if verdict.decision == "unknown" or _can_match(face) else "unknown"
    explanation = None
    if why := verdict.explanation:
        patches = tuple(answers.PatchVote(**labelled(each)) for each in votes)
        explanation = answers.Explanation(patches, store.face_id(why.closest_face), why.margin)
    return answers.IdentifiedFace(
        box=face.box,
        turn=face.turn,
        decision=decision,
        subject=candidates[0].subject if decision == "match" else None,
        subject_id=candidates[0].subject_id if decision == "match" else None,
        display_name=labels[verdict.candidates[0].subject].display_name if decision == "match" else None,
        score=verdict.score,
        threshold=verdict.threshold,
        candidates=candidates,
        explanation=explanation,
        found=face,
    )


def verified(verdict: results.Verification, face: FoundFace, *others: FoundFace) -> VerifiedFace:
    return VerifiedFace(
        verdict.match and _can_match(face, *others), verdict.score, verdict.threshold, face.box
    )


def most_alike(faces: Sequence[VerifiedFace]) -> VerifiedFace:
    return max(faces, key=lambda face: (face.match, face.score))
