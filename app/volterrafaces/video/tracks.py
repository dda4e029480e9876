"""One person, followed from frame to frame."""

from dataclasses import dataclass, field

from volterrafaces.answers import IdentifiedFace
from volterrafaces.video.evidence import Evidence, direction_of
from volterrafaces.video.judging import CERTAIN, LIKELY, POSSIBLE, Judge
from volterrafaces.video.sightings import Sighting
from volterrafaces.video.visits import TrackedFace, Visit

# From this resemblance to the frame before, a face is the same one. Blurred strangers reach 0.7.
CONTINUOUS = 0.75
# A picture that resembles the last look this much has nothing new to show.
_UNCHANGED = 0.9
# The pause between looks grows by the first with each look, up to the second, which named faces get at once.
_PAUSE_STEP, _LONGEST_PAUSE = 0.09, 0.95
# An unnamed face that is this much better than any look so far gets one without a pause.
_BETTER = 1.2
# A detection is taken for a face at this confidence, or after so many frames at the lesser one.
_SURE, _LIKELY, STEADY_FRAMES = 0.96, 0.85, 5


@dataclass(eq=False)
class Track:
    """`look` is the last sighting that the engine read, and `verdict` the match, or else the last answer."""

    id: int
    first_frame: int
    start: float
    last: Sighting
    look: Sighting
    evidence: Evidence
    verdict: IdentifiedFace = field(init=False)
    is_face: bool = False
    announced: bool = False
    withdrawn: bool = False
    # The open tracks that have shared a frame with it, and so are other people.
    beside: set["Track"] = field(default_factory=set)
    _likely_frames: int = 0

    @property
    def is_named(self) -> bool:
        return self.verdict.decision == "match"

    def shares_name_with(self, other: "Track") -> bool:
        return self.is_named and self.verdict.subject_id == other.verdict.subject_id

    def extend(self, sighting: Sighting) -> None:
        self.last, face = sighting, sighting.face
        self._likely_frames += face.aligned and face.confidence >= _LIKELY
        self.is_face |= face.confidence >= _SURE or self._likely_frames >= STEADY_FRAMES

    def continuity(self, sighting: Sighting) -> float:
        """`CONTINUOUS` or more if this is the face of the frame before, as far as its picture tells."""
        if not sighting.is_near(self.last):
            return 0.0
        resemblance = sighting.resemblance(self.last)
        return max(resemblance, CONTINUOUS) if self._is_vague(sighting) else resemblance

    def _is_vague(self, sighting: Sighting) -> bool:
        """Poor faces resemble little, not even themselves. With no name at stake, their place decides."""
        return not (self.is_named or sighting.is_clear or self.look.is_clear) and sighting.is_near(self.last)

    def wants_look(self, sighting: Sighting) -> bool:
        """Whether the engine could learn something: who it is, or that it is still the same person."""
        if not self.is_named and sighting.worth > _BETTER * max(look.worth for look in self.evidence.kept):
            return True
        pause = _LONGEST_PAUSE if self.is_named else min(_PAUSE_STEP * self.evidence.looks, _LONGEST_PAUSE)
        return sighting.time - self.look.time >= pause and sighting.resemblance(self.look) < _UNCHANGED

    def likeness(self, sighting: Sighting, judge: Judge) -> float:
        """`LIKELY` or more if the sighting is of this person. It takes more to inherit a name."""
        face = sighting.face
        recent = judge.likeness(face, self.look.face)
        overall = judge.likeness(face, self.verdict.found if self.is_named else self.evidence.combined().face)
        best = max(recent, overall)
        if self._is_vague(sighting) and (best >= POSSIBLE or direction_of(face) is None):
            return max(best, LIKELY)
        if not self.is_named or best < LIKELY:
            return best
        # Relatives can be very alike, and both be enrolled.
        if judge.identify(face, self.evidence.share(1)).subject_id not in (None, self.verdict.subject_id):
            return POSSIBLE
        # A head that turns stays like its last look. Small steps must not lead to another person, though.
        is_certain = best >= CERTAIN and (overall >= POSSIBLE or not sighting.is_clear)
        return best if is_certain or judge.confirm(face, self.verdict.subject_id) else POSSIBLE

    def absorb(self, other: "Track") -> None:
        """Take over a track that has turned out to be of the same person."""
        self.first_frame, self.start = min(self.first_frame, other.first_frame), min(self.start, other.start)
        if other.last.frame > self.last.frame:
            self.last, self.look = other.last, other.look
        if other.is_named and not self.is_named:
            self.verdict = other.verdict
        self.evidence.absorb(other.evidence)
        self.is_face |= other.is_face
        self.withdrawn |= other.withdrawn
        self.beside |= other.beside
        for neighbour in other.beside:
            neighbour.beside.add(self)

    def in_frame(self) -> TrackedFace:
        verdict = self.verdict
        names = verdict.subject, verdict.subject_id, verdict.display_name
        return TrackedFace(
            self.id, self.last.face.box, "match" if self.is_named else "pending", *names, verdict.score
        )

    def visit(self) -> Visit:
        verdict, best = self.verdict, self.evidence.kept[0]
        return Visit(
            id=self.id,
            decision=verdict.decision,
            reason=verdict.reason,
            subject=verdict.subject,
            subject_id=verdict.subject_id,
            display_name=verdict.display_name,
            score=verdict.score,
            threshold=verdict.threshold,
            first_frame=self.first_frame,
            last_frame=self.last.frame,
            best_frame=best.frame,
            start=round(self.start, 3),
            end=round(self.last.time, 3),
            box=best.face.box,
            found=best.face,
            withdrawn=self.withdrawn and not self.is_named,
        )
