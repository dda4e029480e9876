"""The papers' protocol: train on a few random faces of each person, name the rest, and repeat."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from volterrafaces.answers import Detection, IdentifiedFace
from volterrafaces.core.types import Floats, Ints, Progress, no_progress
from volterrafaces.engines.base import Engine, Model, TrainingSet
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.papers.published import PublishedModel
from volterrafaces.engines.registry import EngineName, create_engine
from volterrafaces.engines.sampling import draw_sample
from volterrafaces.errors import InvalidError
from volterrafaces.evaluation.data import Dataset
from volterrafaces.recognizer import Recognizer
from volterrafaces.stores.memory import MemoryStore

RANKS = 10


@dataclass(frozen=True)
class Protocol:
    """`max_probes` caps the probes of a split, which are then drawn at random.

    Without `scores`, the papers' engines give the same candidates sooner, and their scores are NaN.
    """

    splits: int = 10
    seed: int = 0
    max_probes: int | None = None
    scores: bool = True


@dataclass(frozen=True)
class Split:
    """Indexes into `Experiment.samples`."""

    gallery: Ints
    probes: Ints


@dataclass(frozen=True)
class Outcome:
    """One split's probes: their people (m,), their best candidates (m, k), and the first one's score."""

    probes: Ints
    truth: Ints
    candidates: Ints
    scores: Floats

    def cmc(self) -> Floats:
        """The share of probes whose person is among the first 1, 2, ... k candidates."""
        return (self.candidates == self.truth[:, None]).mean(axis=0).cumsum()


@dataclass(frozen=True)
class Result:
    """Errors are in percent. `train_per_person` is None when all of the training folder is used.

    `model` is the first split's. `learned` is false if the default engine's starter had to stand in.
    """

    train_per_person: int | None
    outcomes: list[Outcome]
    people: int
    skipped_people: list[str]
    model: Model
    learned: bool

    @property
    def errors(self) -> list[float]:
        return [100 * float(np.mean(each.candidates[:, 0] != each.truth)) for each in self.outcomes]

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))

    @property
    def deviation(self) -> float | None:
        """The standard deviation over the splits, which one split does not have."""
        return float(np.std(self.errors, ddof=1)) if len(self.outcomes) > 1 else None

    @property
    def standard_error(self) -> float | None:
        return None if self.deviation is None else self.deviation / len(self.outcomes) ** 0.5


class Experiment:
    """Faces under a protocol. With `test`, the probes come from it, and the gallery from `data`."""

    def __init__(self, data: Dataset, protocol: Protocol, test: Dataset | None = None) -> None:
        self.protocol = protocol
        self.framing = data.framing
        self.samples = data.samples + (test.samples if test else [])
        self.faceless = (test or data).faceless
        self.names = sorted({sample.person for sample in self.samples})
        index = {name: label for label, name in enumerate(self.names)}
        self.labels = np.array([index[sample.person] for sample in self.samples], np.int64)
        self.fixed_probes = np.arange(len(data.samples), len(self.samples)) if test else None
        self._pools: list[list[int]] = [[] for _ in self.names]
        for row in range(len(data.samples)):
            self._pools[self.labels[row]].append(row)

    def under(self, protocol: Protocol) -> "Experiment":
        """The same faces, still prepared, under another protocol."""
        other = copy(self)
        other.protocol = protocol
        return other

    def prepared(self, engine: Engine, rows: Ints) -> Prepared:
        """A face keeps its features, so they are computed once for all splits."""
        return engine.prepare([self.samples[row].face for row in rows])

    @cached_property
    def originals(self) -> Ints:
        """For each row, the first of its near-duplicates. One engine tells, so all meet the same probes."""
        rows, engine = np.arange(len(self.labels)), create_engine("volterra", {}, self.framing)
        sample = draw_sample(
            engine, TrainingSet(self.prepared(engine, rows), self.labels), len(rows), len(rows)
        )
        return sample.originals[sample.rows.argsort()]

    def people(self, train_per_person: int | None) -> list[int]:
        """Those who have enough faces to take part. Raises if that leaves no experiment."""
        needed = (train_per_person or 1) + (self.fixed_probes is None)
        people = [label for label, pool in enumerate(self._pools) if len(pool) >= needed]
        if len(people) < (2 if self.fixed_probes is None else 1):
            raise InvalidError(
                "too_few_images",
                f"This needs two people with at least {needed} images each, but {len(people)} of "
                f"{len(self.names)} have that many (the most is {max(map(len, self._pools))}).",
            )
        if self.fixed_probes is not None and not np.isin(self.labels[self.fixed_probes], people).any():
            raise InvalidError("no_probes", "Nobody in the test data is among the people trained on.")
        return people

    def splits(self, train_per_person: int | None) -> Iterator[Split]:
        """They depend on the seed, the size and the data alone, so that engines meet the same splits."""
        people = self.people(train_per_person)
        for number in range(self.protocol.splits if train_per_person else 1):
            rng = np.random.default_rng([self.protocol.seed, train_per_person or 0, number])
            gallery = np.concatenate([rng.permutation(self._pools[p])[:train_per_person] for p in people])
            asked = self.unseen(gallery)
            probes = rng.permutation(asked[np.isin(self.labels[asked], people)])[: self.protocol.max_probes]
            yield Split(gallery, np.sort(probes))

    def unseen(self, gallery: Ints) -> Ints:
        """The rows that may be probes beside this gallery, whoever they show."""
        return (
            np.setdiff1d(np.arange(len(self.samples)), gallery)
            if self.fixed_probes is None
            else self.fixed_probes
        )

    def enrolled(self, engine: Engine, rows: Ints) -> MemoryStore:
        """The protocol enrolls every face, even one that the service would refuse."""
        store = MemoryStore(engine)
        for row in rows:
            store.add(str(self.labels[row]), self.samples[row].found)
        return store

    def identify(self, recognizer: Recognizer, rows: Ints) -> list[IdentifiedFace]:
        probes = (Detection((self.samples[row].found,), b"") for row in rows)
        return [face for (face,) in recognizer.identify_all(probes, top_k=RANKS)]

    def _outcome(self, store: MemoryStore, split: Split) -> Outcome:
        model, truth = store.model, self.labels[split.probes]
        if isinstance(model, PublishedModel) and not self.protocol.scores:
            keys = np.array([store.subject_key(str(label)) for label in self.labels[split.gallery]])
            gallery = TrainingSet(self.prepared(model.engine, split.gallery), keys)
            labels = np.zeros(keys.max() + 1, np.int64)
            labels[keys] = self.labels[split.gallery]
            candidates = labels[model.classify(gallery, self.prepared(model.engine, split.probes))[:, :RANKS]]
            return Outcome(split.probes, truth, candidates, np.full(len(truth), np.nan))
        faces = self.identify(Recognizer.over(store), split.probes)
        candidates = np.array([[int(each.subject) for each in face.candidates] for face in faces])
        return Outcome(split.probes, truth, candidates, np.array([face.score for face in faces]))

    def run(self, engine: Engine, train_per_person: int | None, progress: Progress = no_progress) -> Result:
        """Error rates need no threshold, so this fits without a training's calibration folds."""
        splits = list(self.splits(train_per_person))
        outcomes, first, learned = [], None, True
        for done, split in enumerate(splits):
            store = self.enrolled(engine, split.gallery)
            store.fit()
            if not store.fitted.learned and engine.name not in get_args(EngineName):
                raise InvalidError(
                    "too_few_images",
                    f"{engine.name} has too little to learn from at {train_per_person or 'all images'} a "
                    "person. Train on two or more different images of each person.",
                )
            model = store.model
            first, learned = first or model, learned and model.engine.name == engine.name
            outcomes.append(self._outcome(store, split))
            progress((done + 1) / len(splits))
        assert first is not None
        people = set(self.people(train_per_person))
        skipped = [
            name for label, name in enumerate(self.names) if label not in people and self._pools[label]
        ]
        return Result(train_per_person, outcomes, len(people), skipped, first, learned)
