"""The door's question: at a false-match rate, how many members are named, and how many strangers?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from volterrafaces.answers import Detection, IdentifiedFace
from volterrafaces.core.types import Ints, Progress, no_progress
from volterrafaces.detection.choice import Search
from volterrafaces.engines.base import Engine
from volterrafaces.errors import InvalidError
from volterrafaces.evaluation.protocol import Experiment
from volterrafaces.recognizer import Recognizer
from volterrafaces.stores.memory import MemoryStore

# Each is a whole training.
SPLITS = 3


@dataclass(frozen=True)
class Attempt:
    """One photo at the door. `first` is its first candidate, and `answer` is None if no face was found."""

    source: str
    person: str
    is_member: bool
    first: str | None = None
    answer: IdentifiedFace | None = None

    @property
    def named_as(self) -> str | None:
        return self.first if self.answer and self.answer.decision == "match" else None

    @property
    def failure(self) -> str | None:
        if self.named_as == (self.person if self.is_member else None):
            return None
        if self.named_as is not None:
            return f"{'Named' if self.is_member else 'A stranger, named'} as {self.named_as}"
        if self.answer is None:
            return "No face was found"
        answer = self.answer
        return f"Not named: {answer.decision}, at {answer.score:.3f} against {answer.threshold:.3f}"


@dataclass(frozen=True)
class Door:
    """`halved` says that half of the people stood in as strangers. `refused` photos were not enrolled."""

    rate: float
    halved: bool
    attempts: list[Attempt] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)


def measure_door(
    experiment: Experiment, engine: Engine, size: int | None, rate: float, progress: Progress = no_progress
) -> Door:
    """Enroll and train as the service does. Whoever is asked about and not enrolled is a stranger."""
    door, labels = Door(rate, halved=experiment.fixed_probes is None), experiment.labels
    rng = np.random.default_rng(experiment.protocol.seed)
    galleries = [split.gallery for split in islice(experiment.splits(size), SPLITS)]
    originals = experiment.originals if door.halved else np.arange(len(labels))
    for done, gallery in enumerate(galleries, 1):
        members = rng.permutation(np.unique(labels[gallery]))
        members = members[: -(-len(members) // 2)] if door.halved else members
        recognizer = _trained(experiment, engine, gallery[np.isin(labels[gallery], members)], door)
        # A copy of an enrolled photo, or the next frame of its burst, would be named too easily.
        seen = np.flatnonzero(np.isin(originals, originals[gallery]))
        door.attempts.extend(_attempts(experiment, recognizer, experiment.unseen(seen), members, rng))
        progress(done / len(galleries))
    return door


def _trained(experiment: Experiment, engine: Engine, rows: Ints, door: Door) -> Recognizer:
    store = MemoryStore(engine)
    recognizer = Recognizer.over(store, door.rate)
    for row in rows:
        sample = experiment.samples[row]
        try:
            store.add(
                str(experiment.labels[row]), recognizer.enrollable(Detection((sample.found,), b""), Search())
            )
        except InvalidError as error:
            door.refused[sample.source] = error.detail
    if store.faces:
        store.train(door.rate)
    return recognizer


def _attempts(
    experiment: Experiment, recognizer: Recognizer, rows: Ints, members: Ints, rng: np.random.Generator
) -> Iterator[Attempt]:
    """A member's photo in which no face was found counts as not named. A stranger's does not count."""
    names = {experiment.names[label] for label in members}
    faceless = [Attempt(source, person, True) for source, person in experiment.faceless if person in names]
    drawn = np.sort(rng.permutation(len(rows) + len(faceless))[: experiment.protocol.max_probes])
    asked = rows[drawn[drawn < len(rows)]]
    for row, answer in zip(asked, experiment.identify(recognizer, asked), strict=True):
        sample = experiment.samples[row]
        first = experiment.names[int(answer.candidates[0].subject)] if answer.candidates else None
        yield Attempt(sample.source, sample.person, sample.person in names, first, answer)
    yield from (faceless[place] for place in drawn[len(asked) :] - len(rows))
