"""The library's `Gallery` with 1,000,000 synthetic faces of 200,000 people, under `hybrid`'s starter."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median

import numpy as np

from benchmarks.speed.measuring import duration, once
from benchmarks.speed.synthetic import FACES_EACH, Crowd, enrolled_shots
from scripts.harness.tables import markdown_table
from volterrafaces.engines.base import Enrolled
from volterrafaces.engines.hybrid.embedding import cosines
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.gallery.shipped import starter_calibration

PEOPLE, PROBES = 200_000, 1000
# So few looks are projected, and each is shared by a hundred people, whose embeddings differ.
_LOOKS = 2000
# From a good photo to one whose cosine to its person is 0.4, where strangers begin to outscore it.
_PROBE_NOISE = 0.7, 2.2


class _Faces:
    def __init__(self, crowd):
        self.model = crowd.engine.starter()
        looks = self.model.codes(self.model.project(crowd.faces(*enrolled_shots(np.arange(_LOOKS)))))
        self._looks = looks.reshape(_LOOKS, FACES_EACH, -1)
        self.shares = np.array_split(np.arange(PEOPLE), 200)
        self._embeddings = np.concatenate([crowd.embeddings(enrolled_shots(each)[0]) for each in self.shares])

    def of(self, people):
        owners, shots = enrolled_shots(people)
        parts = (
            self._looks[owners % _LOOKS, shots],
            self._embeddings[owners * FACES_EACH + shots].view(np.uint8),
        )
        return Enrolled(np.hstack(parts), FACES_EACH * np.arange(len(people) + 1), people)

    def full_search(self, probes):
        """Each probe's best person. The patches score from 0 to 1, so a far lower cosine cannot win."""
        model = self.model
        asked, slack = model.embeddings(probes), (1 - model.weight) / model.weight
        everyone = np.empty((len(probes), PEOPLE), np.float16)
        for share in map(self.of, self.shares):
            everyone[:, share.subjects] = cosines(asked, model.embeddings(share.vectors), share.starts)
        for probe, row in zip(probes, everyone, strict=True):
            row = row.astype(np.float32)
            near = np.flatnonzero(row >= row.max() - slack)
            yield near[model.score(probe[None], self.of(near)).total[0].argmax()]


def _measure():
    faces = _Faces(crowd := Crowd(PEOPLE))
    gallery = Gallery(faces.model, starter_calibration(faces.model))

    def fill():
        for people in faces.shares:
            owners, shots = enrolled_shots(people)
            gallery.add(owners * FACES_EACH + shots, owners, faces.of(people).vectors)
        gallery.settle()

    filling = once(fill, clock=time.process_time)[1]
    people = np.random.default_rng(1).integers(PEOPLE, size=PROBES)
    probes = crowd.faces(people % _LOOKS, FACES_EACH)
    probes[crowd.sface.key] = crowd.embeddings(people, np.linspace(*_PROBE_NOISE, PROBES)[:, None])
    timed = [once(gallery.identify, probe, 0.001, 5, clock=time.process_time) for probe in probes[:, None]]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    firsts = [answer.candidates[0].subject for (answer,), _ in timed]
    best = list(faces.full_search(faces.model.project(probes)))
    return [
        ["Search, from a face's features to its decision", duration(median(seconds for _, seconds in timed))],
        [
            f"Of {PROBES:,}, the same first person as a full search",
            f"{mean(map(int, np.equal(firsts, best))):.1%}",
        ],
        [
            "The right person first, ours / full search",
            f"{np.mean(people == firsts):.1%} / {np.mean(people == best):.1%}",
        ],
        ["Filling the gallery", duration(filling)],
        ["Peak memory", f"{peak / 1e9:.2f} GB"],
    ]


def run():
    # A new process, so that its peak memory is the gallery's.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return markdown_table([f"{PEOPLE * FACES_EACH:,} faces", ""], pool.submit(_measure).result())
