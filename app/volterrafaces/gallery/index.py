"""The enrolled vectors, kept by subject, and the shortlist of subjects that a probe is scored against."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from statistics import median

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.tails import expected_deviate
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Enrolled, Model
from volterrafaces.gallery.sketch_index import SketchIndex

# A shortlist has about this many faces, within these numbers of subjects.
_SHORTLIST_FACES = 240
_SHORTLIST_SUBJECTS = (10, 48)
# Faces whose mean cosine is within this of 1 count for less, so that a burst of frames is about one face.
_VARIED = 0.2
# How far the mean cosine of a subject's faces must pass the usual subject's, to tell of a fixed camera.
_UNIFORM = 0.12
# Python's own objects for one face and one subject, roughly.
_FACE_OVERHEAD, _SUBJECT_OVERHEAD = 130, 600


@dataclass(slots=True)
class _Subject:
    faces: Ints
    vectors: Bytes
    reach: float = 0.0
    cohesion: float = math.nan


@dataclass(frozen=True)
class Shortlist:
    """`reach` (s,) is how far the number and variety of each subject's faces raise a stranger's score.

    `uniform` (s,) marks those whose faces are far more alike than the others' are, as from one camera.
    """

    enrolled: Enrolled
    reach: Floats
    uniform: NDArray[np.bool_]


class GalleryIndex:
    """Each subject owns a small array, so no change copies more than that subject's faces.

    Whatever it returns depends on the live faces alone, not on the order in which they came and went.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        known = model.known_subjects()
        self._known = None if known is None else frozenset(known.tolist())
        self._owners: dict[int, int] = {}
        self._subjects: dict[int, _Subject] = {}
        self._changed: set[int] = set()
        self._sketches: SketchIndex | None = None
        self._everyone: Shortlist | None = None
        self._vector_bytes = 0

    def __len__(self) -> int:
        return len(self._owners)

    def __contains__(self, subject: int) -> bool:
        return subject in self._subjects

    @property
    def subject_count(self) -> int:
        return len(self._subjects)

    @property
    def nbytes(self) -> int:
        # Without sketches, the shortlist of everyone is a second copy.
        extra = self._sketches.nbytes if self._sketches else self._vector_bytes
        return (
            self._vector_bytes + extra + len(self) * _FACE_OVERHEAD + self.subject_count * _SUBJECT_OVERHEAD
        )

    def faces_of(self, subject: int) -> tuple[Ints, Bytes]:
        return self._subjects[subject].faces, self._subjects[subject].vectors

    def add(self, faces: Ints, subjects: Ints, vectors: Bytes) -> None:
        self.remove(faces)
        rows_of = defaultdict(list)
        owners = subjects.tolist()
        for face, row in {face: row for row, face in enumerate(faces.tolist())}.items():
            self._owners[face] = owners[row]
            if self._known is None or owners[row] in self._known:
                rows_of[owners[row]].append(row)
        for subject, rows in rows_of.items():
            ids, stored = faces[rows], vectors[rows]
            if old := self._subjects.get(subject):
                ids, stored = np.concatenate((old.faces, ids)), np.concatenate((old.vectors, stored))
            order = ids.argsort()
            self._replace(subject, ids[order], stored[order])

    def remove(self, faces: Ints) -> None:
        gone = defaultdict(list)
        for face in faces.tolist():
            if (owner := self._owners.pop(face, None)) in self._subjects:
                gone[owner].append(face)
        for subject, ids in gone.items():
            old = self._subjects[subject]
            kept = np.ones(len(old.faces), bool)
            kept[old.faces.searchsorted(ids)] = False
            self._replace(subject, old.faces[kept], old.vectors[kept])

    def _replace(self, subject: int, faces: Ints, vectors: Bytes) -> None:
        old = self._subjects.pop(subject, None)
        self._vector_bytes += vectors.nbytes - (old.vectors.nbytes if old else 0)
        if len(faces):
            self._subjects[subject] = _Subject(faces, vectors)
        elif self._sketches:
            self._sketches.drop(subject)
        self._changed.add(subject)
        self._everyone = None

    def settle(self) -> None:
        """Summarise the subjects whose faces have changed."""
        for subject in self._changed:
            if entry := self._subjects.get(subject):
                self._summarise(subject, entry)
        self._changed = set()

    def _summarise(self, subject: int, entry: _Subject) -> None:
        sketches = self._model.sketch(entry.vectors)
        if sketches is None:
            entry.reach = expected_deviate(len(entry.faces))
            return
        total = sketches.sum(axis=0)
        others = len(sketches) - 1
        cosine = (float(total @ total) / max(float(np.vdot(sketches, sketches)), 1e-20) - 1) / max(others, 1)
        entry.reach = expected_deviate(1 + others * min(max(1 - cosine, 0) / _VARIED, 1))
        entry.cohesion = cosine if others else math.nan
        self._sketches = self._sketches or SketchIndex(len(total))
        self._sketches.reserve(len(self._subjects))
        self._sketches.put(subject, total)

    def shortlist(self, probe: Bytes, at_least: int = 0, including: Collection[int] = ()) -> Shortlist:
        """The subjects to score for `probe`, in order of id. The index must have a subject."""
        self.settle()
        fewest, most = _SHORTLIST_SUBJECTS
        count = max(min(_SHORTLIST_FACES * self.subject_count // len(self), most), fewest, at_least)
        if self._sketches is None or self.subject_count <= count:
            self._everyone = self._everyone or self.everyone()
            return self._everyone
        sketch = self._model.sketch(probe[None])
        assert sketch is not None
        found = self._sketches.nearest(sketch[0], count)
        return self._gather(sorted({*found.tolist(), *including}))

    def everyone(self) -> Shortlist:
        """A shortlist with a copy of every vector."""
        self.settle()
        return self._gather(sorted(self._subjects))

    def _gather(self, subjects: list[int]) -> Shortlist:
        entries = [self._subjects[subject] for subject in subjects]
        blocks = [entry.vectors for entry in entries]
        starts = np.array([0, *accumulate(map(len, blocks))])
        enrolled = Enrolled(np.concatenate(blocks), starts, np.array(subjects))
        known = [entry.cohesion for entry in entries if not math.isnan(entry.cohesion)]
        limit = median(known or [1]) + _UNIFORM
        uniform = np.array([entry.cohesion > limit for entry in entries])
        return Shortlist(enrolled, np.array([entry.reach for entry in entries]), uniform)
