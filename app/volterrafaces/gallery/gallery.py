"""The enrolled faces of one model in memory, and the decisions about probes."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.gaps import REFERENCE_RATE
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Model, PatchVotes
from volterrafaces.gallery.calibration import Calibration, public_score
from volterrafaces.gallery.cohort import anonymous
from volterrafaces.gallery.ranking import Ranking, Verdict, judge, rank
from volterrafaces.gallery.results import Candidate, Explanation, Identification, PatchVote, Verification
from volterrafaces.gallery.roster import Roster

# The tail that a calibration describes ends here: half of all strangers.
_LOOSEST_RATE = 0.5


class Gallery:
    """Answers depend on the live faces alone, so replicas agree. One thread at a time may call it."""

    def __init__(self, model: Model, calibration: Calibration) -> None:
        self.model = model
        self.calibration = calibration
        self._roster = Roster(model)

    def __len__(self) -> int:
        return len(self._roster)

    @property
    def nbytes(self) -> int:
        return self._roster.nbytes

    def add(self, faces: Ints, subjects: Ints, vectors: Bytes) -> None:
        """Add faces, replacing any that are already there."""
        self._roster.add(faces, subjects, vectors)

    def remove(self, faces: Ints) -> None:
        """Remove faces, ignoring any that are not there."""
        self._roster.remove(faces)

    def settle(self) -> None:
        """Do now the work that changes leave for the next question."""
        self._roster.settle()

    def identify(
        self, prepared: Bytes, rate: float, top_k: int, explain: bool = False
    ) -> list[Identification]:
        """Answers for the faces (m, L) of one photo, in which nobody appears twice."""
        answers = [self._identify(probe, rate, top_k, explain) for probe in self.model.encode(prepared)]
        named = set()
        for index in sorted(range(len(answers)), key=lambda index: -answers[index].score):
            if answers[index].decision == "match":
                subject = answers[index].candidates[0].subject
                if subject in named:
                    answers[index] = replace(answers[index], decision="ambiguous")
                named.add(subject)
        return answers

    def rank(self, prepared: Bytes, top_k: int, rate: float = REFERENCE_RATE) -> tuple[Ints, Floats, Floats]:
        """The subjects (m, k), scores (m, k) and thresholds (m,) that `identify` gives each face alone."""
        shape = len(prepared), min(top_k, self._roster.subject_count)
        subjects, scores = np.zeros(shape, np.int64), np.zeros(shape)
        for start in range(0, len(prepared), 64):
            for row, probe in enumerate(self.model.encode(prepared[start : start + 64]), start):
                candidates = self._identify(probe, rate, top_k, explain=False).candidates
                subjects[row] = [candidate.subject for candidate in candidates]
                scores[row] = [candidate.score for candidate in candidates]
        return subjects, scores, np.full(len(prepared), self.calibration.threshold(rate))

    def exhaustive(self, prepared: Bytes) -> Ints:
        """Each face's first candidate (m,) when every subject is voted on, to check the shortlist by."""
        probes = self.model.encode(prepared)
        everyone = self._roster.everyone()
        return np.array(
            [rank(self.model, probe, everyone, self.calibration)[0].subjects[0] for probe in probes]
        )

    def verify(self, prepared: Bytes, subject: int, rate: float) -> Verification:
        """Whether any of the faces (m, L) is `subject`. `rate` is the share of wrong claims accepted."""
        count = max(self._roster.subject_count, 1)
        # A stranger who stands out does so for one subject, who is the claimed one once in `count` times.
        threshold = self.calibration.threshold(min(rate * count, _LOOSEST_RATE))
        if subject not in self._roster:
            return Verification(False, 0.0, threshold)
        gap = max(self._claim(probe, subject) for probe in self.model.encode(prepared))
        score = public_score(gap / self.calibration.unit(count))
        return Verification(score >= threshold, score, threshold)

    def compare(self, a: Bytes, b: Bytes, rate: float) -> list[Verification]:
        """Whether the face `a` (L,) is each of `b` (m, L). The enrolled faces play no part."""
        model, calibration = self.model, self.calibration
        probes = [model.encode(row[None]) for row in (a, *b)]
        faces = [anonymous(model.project(row[None])) for row in (a, *b)]
        threshold, verdicts = calibration.threshold(rate), []
        for probe, face in zip(probes[1:], faces[1:], strict=True):
            both_ways = np.append(model.score(probes[0], face), model.score(probe, faces[0]))
            gap = float(calibration.evidence(both_ways).mean()) - calibration.base(())
            score = public_score(gap / calibration.unit(1))
            verdicts.append(Verification(score >= threshold, score, threshold))
        return verdicts

    def _identify(self, probe: NDArray[Any], rate: float, top_k: int, explain: bool) -> Identification:
        threshold = self.calibration.threshold(rate)
        if not self._roster.subject_count:
            return Identification("unknown", 0.0, threshold, ())
        lineup = self._roster.lineup(probe, at_least=top_k)
        ranking, patches = rank(self.model, probe, lineup, self.calibration)
        verdict = judge(ranking, self.calibration, self._roster.subject_count, rate)
        scores, votes = (
            _public_scores(ranking, verdict, max(top_k, 2)),
            _count_votes(patches, len(lineup.reach)),
        )
        candidates = tuple(
            Candidate(subject, score, votes[column])
            for subject, score, column in zip(ranking.subjects[:top_k], scores, ranking.columns, strict=False)
        )
        explanation = None
        if explain:
            explanation = Explanation(
                _preferences(patches, lineup.enrolled.subjects) if patches else (),
                self._closest_face(probe, ranking.subjects[0]),
                scores[0] - scores[1] if len(scores) > 1 else None,
            )
        return Identification(verdict.decision, scores[0], threshold, candidates, explanation)

    def _claim(self, probe: NDArray[Any], subject: int) -> float:
        lineup = self._roster.lineup(probe, including=(subject,))
        ranking = rank(self.model, probe, lineup, self.calibration)[0]
        place = ranking.subjects.index(subject)
        return ranking.evidence[place] - self.calibration.base(ranking.rivals(place))

    def _closest_face(self, probe: NDArray[Any], subject: int) -> int:
        faces, vectors = self._roster.faces_of(subject)
        return int(faces[self.model.score(probe[None], anonymous(vectors))[0].argmax()])


def _public_scores(ranking: Ranking, verdict: Verdict, count: int) -> list[float]:
    # A model that keeps its own order may rank weaker evidence first, yet scores never rise down the list.
    falling = accumulate(ranking.evidence[:count], min)
    return [public_score((evidence - verdict.base) / verdict.unit) for evidence in falling]


def _count_votes(patches: PatchVotes | None, subjects: int) -> list[int]:
    if patches is None:
        return [0] * subjects
    return np.bincount(patches.votes.argmax(axis=1), minlength=subjects).tolist()


def _preferences(patches: PatchVotes, subjects: Ints) -> tuple[PatchVote, ...]:
    preferred, strengths = subjects[patches.votes.argmax(axis=1)], patches.votes.max(axis=1)
    rows = zip(patches.boxes.tolist(), preferred.tolist(), strengths.tolist(), strict=True)
    return tuple(PatchVote(x, y, w, h, subject, strength) for (x, y, w, h), subject, strength in rows)
