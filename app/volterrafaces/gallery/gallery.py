"""The enrolled faces of one model in memory, and the decisions about probes."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from volterrafaces.core.gaps import REFERENCE_RATE
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Model, PatchVotes
from volterrafaces.engines.features import Prepared
from volterrafaces.gallery.calibration import Calibration, public_score
from volterrafaces.gallery.cohort import anonymous
from volterrafaces.gallery.index import GalleryIndex
from volterrafaces.gallery.ranking import Ranking, Verdict, judge, rank
from volterrafaces.gallery.results import Candidate, Explanation, Identification, PatchVote, Verification

# The tail that a calibration describes ends here: half of all strangers.
_LOOSEST_RATE = 0.5


class Gallery:
    """Answers depend on the live faces alone, so replicas agree. One thread at a time may call it."""

    def __init__(self, model: Model, calibration: Calibration) -> None:
        self.model = model
        self.calibration = calibration
        self._index = GalleryIndex(model)

    def __len__(self) -> int:
        return len(self._index)

    @property
    def nbytes(self) -> int:
        return self._index.nbytes

    def add(self, faces: Ints, subjects: Ints, vectors: Bytes) -> None:
        """Add faces, replacing any that are already there."""
        self._index.add(faces, subjects, vectors)

    def remove(self, faces: Ints) -> None:
        """Remove faces, ignoring any that are not there."""
        self._index.remove(faces)

    def settle(self) -> None:
        """Do now the work that changes leave for the next question."""
        self._index.settle()

    def identify(
        self, prepared: Prepared, rate: float, top_k: int, explain: bool = False
    ) -> list[Identification]:
        """Answers for the faces (m,) of one photo, in which nobody appears twice."""
        answers = [self._identify(probe, rate, top_k, explain) for probe in self.model.project(prepared)]
        named = set()
        for index in sorted(range(len(answers)), key=lambda index: -answers[index].score):
            if answers[index].decision == "match":
                subject = answers[index].candidates[0].subject
                if subject in named:
                    answers[index] = replace(answers[index], decision="ambiguous")
                named.add(subject)
        return answers

    def rank(
        self, prepared: Prepared, top_k: int, rate: float = REFERENCE_RATE
    ) -> tuple[Ints, Floats, Floats]:
        """The subjects (m, k), scores (m, k) and thresholds (m,) that `identify` gives each face alone."""
        shape = len(prepared), min(top_k, self._index.subject_count)
        subjects, scores = np.zeros(shape, np.int64), np.zeros(shape)
        for start in range(0, len(prepared), 64):
            for row, probe in enumerate(self.model.project(prepared[start : start + 64]), start):
                candidates = self._identify(probe, rate, top_k, explain=False).candidates
                subjects[row] = [candidate.subject for candidate in candidates]
                scores[row] = [candidate.score for candidate in candidates]
        return subjects, scores, np.full(len(prepared), self.calibration.threshold(rate))

    def exhaustive(self, prepared: Prepared) -> Ints:
        """Each face's first candidate (m,) when every subject is voted on, to check the shortlist by."""
        probes = self.model.project(prepared)
        everyone = self._index.everyone()
        return np.array(
            [rank(self.model, probe, everyone, self.calibration)[0].subjects[0] for probe in probes]
        )

    def verify(self, prepared: Prepared, subject: int, rate: float) -> Verification:
        """Whether any of the faces (m,) is `subject`. `rate` is the share of wrong claims accepted."""
        count = max(self._index.subject_count, 1)
        # A stranger who stands out does so for one subject, who is the claimed one once in `count` times.
        threshold = self.calibration.threshold(min(rate * count, _LOOSEST_RATE))
        if subject not in self._index:
            return Verification(False, 0.0, threshold)
        gap = max(self._claim(probe, subject) for probe in self.model.project(prepared))
        score = public_score(gap / self.calibration.unit(count))
        return Verification(score >= threshold, score, threshold)

    def compare(self, a: Prepared, b: Prepared, rate: float) -> list[Verification]:
        """Whether the one face of `a` is each of `b` (m,). The enrolled faces play no part."""
        model, calibration = self.model, self.calibration
        first, threshold, verdicts = model.project(a), calibration.threshold(rate), []
        for other in model.project(b)[:, None]:
            both_ways = [model.score(x, anonymous(y)).total for x, y in ((first, other), (other, first))]
            gap = float(calibration.evidence(np.array(both_ways)).mean()) - calibration.base(())
            score = public_score(gap / calibration.unit(1))
            verdicts.append(Verification(score >= threshold, score, threshold))
        return verdicts

    def closest_faces(self, prepared: Prepared, count: int) -> Ints:
        """The `count` enrolled faces that are most like the one face of `prepared`."""
        if not self._index.subject_count:
            return np.zeros(0, np.int64)
        probe = self.model.project(prepared)
        enrolled = self._index.shortlist(probe[0], at_least=count).enrolled
        faces = np.concatenate([self._index.faces_of(subject)[0] for subject in enrolled.subjects.tolist()])
        return faces[(-self.model.score(probe, anonymous(enrolled.vectors)).total[0]).argsort()[:count]]

    def _identify(self, probe: Bytes, rate: float, top_k: int, explain: bool) -> Identification:
        threshold = self.calibration.threshold(rate)
        if not self._index.subject_count:
            return Identification("unknown", 0.0, threshold, ())
        shortlist = self._index.shortlist(probe, at_least=top_k)
        ranking, patches = rank(self.model, probe, shortlist, self.calibration)
        verdict = judge(ranking, self.calibration, self._index.subject_count, rate)
        scores, votes = (
            _public_scores(ranking, verdict, max(top_k, 2)),
            _count_votes(patches, len(shortlist.reach)),
        )
        candidates = tuple(
            Candidate(subject, score, votes[column])
            for subject, score, column in zip(ranking.subjects[:top_k], scores, ranking.columns, strict=False)
        )
        explanation = None
        if explain:
            explanation = Explanation(
                _preferences(patches, shortlist.enrolled.subjects) if patches else (),
                self._closest_face(probe, ranking.subjects[0]),
                scores[0] - scores[1] if len(scores) > 1 else None,
            )
        return Identification(verdict.decision, scores[0], threshold, candidates, explanation)

    def _claim(self, probe: Bytes, subject: int) -> float:
        shortlist = self._index.shortlist(probe, including=(subject,))
        ranking = rank(self.model, probe, shortlist, self.calibration)[0]
        place = ranking.subjects.index(subject)
        return ranking.evidence[place] - self.calibration.base(ranking.rivals(place))

    def _closest_face(self, probe: Bytes, subject: int) -> int:
        faces, vectors = self._index.faces_of(subject)
        return int(faces[self.model.score(probe[None], anonymous(vectors)).total[0].argmax()])


def _public_scores(ranking: Ranking, verdict: Verdict, count: int) -> list[float]:
    # A model that keeps its own order may rank weaker evidence first, yet scores never rise down the list.
    falling = accumulate(ranking.evidence[:count], min)
    return [public_score((evidence - verdict.base) / verdict.unit) for evidence in falling]


def _count_votes(patches: PatchVotes | None, subjects: int) -> list[int]:
    if patches is None:
        return [0] * subjects
    return np.bincount(patches.votes[0].argmax(axis=1), minlength=subjects).tolist()


def _preferences(patches: PatchVotes, subjects: Ints) -> tuple[PatchVote, ...]:
    preferred, strengths = subjects[patches.votes[0].argmax(axis=1)], patches.votes[0].max(axis=1)
    rows = zip(patches.boxes.tolist(), preferred.tolist(), strengths.tolist(), strict=True)
    return tuple(PatchVote(x, y, w, h, subject, strength) for (x, y, w, h), subject, strength in rows)
