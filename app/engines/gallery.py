"""The enrolled faces of one model in memory, and the decisions about probes."""

import numpy as np

from app.core.types import Bytes, Floats, Ints
from app.engines.base import Enrolled, Model
from app.engines.calibration import Calibration
from app.engines.results import Candidate, Explanation, Identification, Verification


class Gallery:
    def __init__(self, model: Model, calibration: Calibration) -> None:
        self.model = model
        self.calibration = calibration
        self._faces: dict[int, tuple[int, Bytes]] = {}

    def __len__(self) -> int:
        return len(self._faces)

    @property
    def nbytes(self) -> int:
        return sum(vector.nbytes for _, vector in self._faces.values())

    def add(self, faces: Ints, subjects: Ints, vectors: Bytes) -> None:
        self._faces.update(zip(faces.tolist(), zip(subjects.tolist(), vectors, strict=True), strict=True))

    def remove(self, faces: Ints) -> None:
        for face in faces.tolist():
            self._faces.pop(face, None)

    def settle(self) -> None:
        """Do any deferred work now."""

    def rank(self, prepared: Bytes, top_k: int, rate: float = 0.01) -> tuple[Ints, Floats, Floats]:
        m = len(prepared)
        if not self._faces:
            return np.zeros((m, 0), np.int64), np.zeros((m, 0)), np.ones(m)
        owners = np.array([subject for subject, _ in self._faces.values()])
        rows = np.argsort(owners, kind="stable")
        subjects, starts = np.unique(owners[rows], return_index=True)
        vectors = np.stack([vector for _, vector in self._faces.values()])
        enrolled = Enrolled(vectors, rows, np.append(starts, len(rows)), subjects)
        scores = self.model.score(self.model.encode(prepared), enrolled)
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top_k]
        return subjects[order], np.take_along_axis(scores, order, 1), np.full(m, 0.3)

    def identify(
        self, prepared: Bytes, rate: float, top_k: int, explain: bool = False
    ) -> list[Identification]:
        answers = []
        for subjects, scores, threshold in zip(*self.rank(prepared, top_k, rate), strict=True):
            found = tuple(Candidate(int(s), float(v), 0) for s, v in zip(subjects, scores, strict=True))
            score = found[0].score if found else 0.0
            why = Explanation((), min(self._faces), None) if explain and found else None
            decision = "match" if score >= threshold else "unknown"
            answers.append(Identification(decision, score, float(threshold), found, why))
        return answers

    def verify(self, prepared: Bytes, subject: int, rate: float) -> Verification:
        subjects, scores, _ = self.rank(prepared, len(self), rate)
        score = float(scores[subjects == subject].max(initial=0))
        return Verification(score >= 0.3, score, 0.3)

    def compare(self, a: Bytes, b: Bytes, rate: float) -> list[Verification]:
        other = Gallery(self.model, self.calibration)
        other.add(np.array([0]), np.array([0]), self.model.project(a[None]))
        return [other.verify(row[None], 0, rate) for row in b]
