"""The enrolled faces of one model in memory, and the decisions about probes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice

import numpy as np

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Model, PatchVotes
from volterrafaces.engines.features import Prepared
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.index import GalleryIndex
from volterrafaces.gallery.pairs import anonymous, pair_chances
from volterrafaces.gallery.ranking import claim_score, rank, scale_of
from volterrafaces.gallery.results import Candidate, Explanation, Identification, PatchVote, Verification
from volterrafaces.gallery.scores import REFERENCE_RATE, score_of

# The share of newcomers who are wrongly said to resemble someone.
_CLEARLY = 0.001


class Gallery:
    """Answers depend on the live faces alone, so replicas agree.

    A change needs the gallery to itself. After `settle`, any number of threads may question it at once.
    """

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
        self,
        prepared: Prepared,
        rate: float,
        top_k: int,
        explain: bool = False,
        photos: Sequence[int] | None = None,
    ) -> list[Identification]:
        """Answers for the faces (m,) of one photo, or of several, when `photos` counts each one's faces."""
        answers = (self._identify(probe, rate, top_k, explain) for probe in self.model.project(prepared))
        return [
            answer
            for count in photos or [len(prepared)]
            for answer in _nobody_twice([*islice(answers, count)])
        ]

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
        return subjects, scores, np.full(len(prepared), score_of(rate))

    def exhaustive(self, prepared: Prepared) -> Ints:
        """Each face's first candidate (m,) when every subject is voted on, to check the shortlist by."""
        probes = self.model.project(prepared)
        everyone = self._index.everyone()
        return np.array(
            [rank(self.model, probe, everyone, self.calibration)[0].subjects[0] for probe in probes]
        )

    def verify(self, prepared: Prepared, subject: int, rate: float) -> Verification:
        """Whether any of the faces (m,) is `subject`. `rate` is the share of wrong claims accepted."""
        if subject not in self._index:
            return _verdict(0.0, rate)
        return _verdict(max(self._claim(probe, subject) for probe in self.model.project(prepared)), rate)

    def compare(self, a: Prepared, b: Prepared, rate: float) -> list[Verification]:
        """Whether the one face of `a` is each of `b` (m,). The enrolled faces play no part."""
        chances = pair_chances(self.model, self.calibration, self.model.project(a), self.model.project(b))
        return [_verdict(score_of(chance), rate) for chance in chances[0].tolist()]

    def resembled(self, prepared: Prepared, owners: Sequence[int]) -> list[Candidate | None]:
        """For each face (m,), the subject other than its owner whom it clearly matches."""
        probes = self.model.project(prepared)
        return [self._resembled(probe, owner) for probe, owner in zip(probes, owners, strict=True)]

    def closest_faces(self, prepared: Prepared, count: int) -> Ints:
        """The `count` enrolled faces that are most like the one face of `prepared`."""
        if not self._index.subject_count:
            return np.zeros(0, np.int64)
        probe = self.model.project(prepared)
        enrolled = self._index.shortlist(probe[0], at_least=count).enrolled
        faces = np.concatenate([self._index.faces_of(subject)[0] for subject in enrolled.subjects.tolist()])
        return faces[(-self.model.score(probe, anonymous(enrolled.vectors)).total[0]).argsort()[:count]]

    def _identify(self, probe: Bytes, rate: float, top_k: int, explain: bool) -> Identification:
        threshold = score_of(rate)
        if not self._index.subject_count:
            return Identification("unknown", 0.0, threshold, (), reason="below_threshold")
        shortlist = self._index.shortlist(probe, at_least=top_k)
        ranking, patches = rank(self.model, probe, shortlist, self.calibration)
        scale = scale_of(ranking, self.calibration, self._index.subject_count)
        # A model with its own order may rank weaker evidence first, yet scores never rise down the list.
        scores = [scale.score(evidence) for evidence in accumulate(ranking.evidence[: max(top_k, 2)], min)]
        votes = _count_votes(patches, len(shortlist.reach))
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
        answer = scores[0], threshold, candidates, explanation
        if scores[0] < threshold:
            return Identification("unknown", *answer, "below_threshold")
        return (
            Identification("ambiguous", *answer, "close_rival")
            if scale.close
            else Identification("match", *answer)
        )

    def _claim(self, probe: Bytes, subject: int) -> float:
        shortlist = self._index.shortlist(probe, including=(subject,))
        ranking = rank(self.model, probe, shortlist, self.calibration)[0]
        return claim_score(ranking, subject, self.calibration, self._index.subject_count)

    def _resembled(self, probe: Bytes, owner: int) -> Candidate | None:
        others = self._index.subject_count - (owner in self._index)
        if not others:
            return None
        ranking = rank(self.model, probe, self._index.shortlist(probe), self.calibration)[0].without([owner])
        score = scale_of(ranking, self.calibration, others).score(ranking.evidence[0])
        return Candidate(ranking.subjects[0], score, 0) if score >= score_of(_CLEARLY) else None

    def _closest_face(self, probe: Bytes, subject: int) -> int:
        faces, vectors = self._index.faces_of(subject)
        return int(faces[self.model.score(probe[None], anonymous(vectors)).total[0].argmax()])


def _nobody_twice(answers: list[Identification]) -> list[Identification]:
    """Of the faces of one photo that match one subject, only the best keeps the name."""
    named = set()
    for index in sorted(range(len(answers)), key=lambda index: -answers[index].score):
        if answers[index].decision == "match":
            subject = answers[index].candidates[0].subject
            if subject in named:
                answers[index] = replace(answers[index], decision="ambiguous", reason="better_face")
            named.add(subject)
    return answers


def _verdict(score: float, rate: float) -> Verification:
    return Verification(score >= score_of(rate), score, score_of(rate))


def _count_votes(patches: PatchVotes | None, subjects: int) -> list[int]:
    if patches is None:
        return [0] * subjects
    return np.bincount(patches.votes[0].argmax(axis=1), minlength=subjects).tolist()


def _preferences(patches: PatchVotes, subjects: Ints) -> tuple[PatchVote, ...]:
    preferred, strengths = subjects[patches.votes[0].argmax(axis=1)], patches.votes[0].max(axis=1)
    rows = zip(patches.boxes.tolist(), preferred.tolist(), strengths.tolist(), strict=True)
    return tuple(PatchVote(x, y, w, h, subject, strength) for (x, y, w, h), subject, strength in rows)
