"""A library user's faces and model, in memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock
from typing import Any
from uuid import uuid4

import numpy as np

from volterrafaces.core.types import Map, Progress, no_progress
from volterrafaces.detection.choice import is_same_face
from volterrafaces.engines.base import Engine, Model, TrainingSet
from volterrafaces.engines.registry import starter_for
from volterrafaces.errors import NotFoundError
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.imaging.types import Box, FoundFace
from volterrafaces.schemas.fields import subject_name
from volterrafaces.stores.base import Label, Store
from volterrafaces.stores.fallback import fallback_warning, patches_alone
from volterrafaces.stores.findings import Findings, named_finding
from volterrafaces.stores.readers import Readers
from volterrafaces.training.report import Report

_BATCH = 512


def _new_id() -> str:
    return str(uuid4())


@dataclass(frozen=True)
class StoredFace:
    """`digest` stands for the image that the face came from."""

    subject: int
    digest: str
    found: FoundFace
    id: str = field(default_factory=_new_id)
    reference: str | None = None
    metadata: Any = None


@dataclass(frozen=True)
class Fitted:
    """`learned` is False when `model` is a starter."""

    model: Model
    calibration: Calibration
    learned: bool = False
    version: int = 0


class MemoryStore(Store):
    """Threads may share it. New faces are projected together, at the next question."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.framing = engine.framing
        self.models_dir = engine.models_dir
        self.subjects: dict[int, Label] = {}
        self.faces: dict[int, StoredFace] = {}
        # Whether the model learned from a face that has since been removed.
        self.knows_removed = False
        self.findings = Findings()
        self.lock = RLock()
        self._readers = Readers()
        self._last_key = 0
        self._by_name: dict[str, int] = {}
        self._by_digest: dict[str, list[int]] = defaultdict(list)
        self._fitted: Fitted | None = None
        self._gallery: Gallery | None = None
        self._waiting: list[int] = []
        self._was_ready = True

    def __getstate__(self) -> dict[str, Any]:
        """scikit-learn sends fitted estimators between processes. A lock cannot go; a gallery need not."""
        return vars(self) | {"lock": None, "_readers": None, "_gallery": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=RLock(), _readers=Readers())

    @property
    def fitted(self) -> Fitted:
        if fitted := self._fitted:
            return fitted
        with self.lock:
            self._fitted = self._fitted or _uncalibrated(self.engine, None, 0)
            return self._fitted

    @property
    def model(self) -> Model:
        return self.fitted.model

    @property
    def version(self) -> int:
        return self._fitted.version if self._fitted else 0

    @property
    def warning(self) -> str | None:
        return fallback_warning(self.models_dir, self.engine.name) if self.engine.needs_networks else None

    @property
    def revision(self) -> Hashable:
        return self._last_key, len(self.faces), self.version

    @contextmanager
    def gallery(self) -> Iterator[Gallery]:
        with self.lock:
            gallery = self._current_gallery()
            self._readers.enter()
        try:
            yield gallery
        finally:
            self._readers.leave()

    def _current_gallery(self) -> Gallery:
        ready = self.engine.is_ready
        if self._gallery is None or ready != self._was_ready:
            answering = (self.model, self.fitted.calibration) if ready else patches_alone(self.model)
            self._gallery, self._waiting, self._was_ready = Gallery(*answering), list(self.faces), ready
        while self._waiting:
            self._readers.wait_until_gone()
            keys = self._waiting[-_BATCH:]
            data = self._training_set(self.model.engine, keys)
            self._gallery.add(np.array(keys), data.subjects, self.model.project(data.prepared))
            del self._waiting[-_BATCH:]
        self._gallery.settle()
        return self._gallery

    def labels(self, subjects: Iterable[int]) -> dict[int, Label]:
        return self.subjects

    def face_id(self, face: int) -> str:
        return self.faces[face].id

    def subject_key(self, subject: str) -> int:
        if (key := self._by_name.get(subject_name(subject))) is None:
            raise NotFoundError("subject_not_found", f"Nobody is enrolled as {subject!r}.")
        return key

    def repeat_of(self, digest: str, box: Box) -> StoredFace | None:
        same_file = (self.faces[key] for key in self._by_digest.get(digest, ()))
        return next((face for face in same_file if is_same_face(face.found.box, box)), None)

    def add(
        self,
        subject: str,
        found: FoundFace,
        digest: str = "",
        display_name: str | None = None,
        **details: Any,
    ) -> StoredFace:
        """Store a face as it is, with its `reference` and `metadata`, for a subject who is created if new."""
        with self.lock:
            if subject not in self._by_name:
                self.put_subject(self._last_key + 1, Label(_new_id(), subject, display_name))
            return self.put_face(StoredFace(self._by_name[subject], digest, found, **details))

    def put_subject(self, key: int, label: Label) -> None:
        self.subjects[key], self._by_name[label.name] = label, key
        self._last_key = max(key, self._last_key)

    def put_face(self, face: StoredFace) -> StoredFace:
        self._last_key = key = self._last_key + 1
        self.faces[key] = face
        self._by_digest[face.digest].append(key)
        self._waiting.append(key)
        return face

    def remove(self, subject: int, face_id: str | None = None) -> int:
        """Forget one face of a subject, or all of them. A subject goes with their last face."""
        with self.lock:
            theirs = [key for key, face in self.faces.items() if face.subject == subject]
            gone = [key for key in theirs if face_id in (None, self.faces[key].id)]
            if not gone:
                raise NotFoundError("face_not_found", f"The subject has no face with the id {face_id!r}.")
            self._readers.wait_until_gone()
            for key in gone:
                self._by_digest[self.faces.pop(key).digest].remove(key)
            self._waiting = [key for key in self._waiting if key in self.faces]
            if len(gone) == len(theirs):
                del self._by_name[self.subjects.pop(subject).name]
            if self._gallery is not None:
                self._gallery.remove(np.array(gone))
            if self.findings.latest:
                self.findings.keep_only(
                    {each.id for each in self.faces.values()} | {each.id for each in self.subjects.values()}
                )
            self.knows_removed = bool(self.faces and self._fitted and self._fitted.learned)
            if not self.faces:
                self.use(None)
            return len(gone)

    def use(self, fitted: Fitted | None) -> None:
        """Answer with this model, or with the starter."""
        with self.lock:
            self._readers.wait_until_gone()
            self._fitted, self._gallery, self.knows_removed = fitted, None, False

    def train(self, rate: float, map: Map = map, progress: Progress = no_progress) -> Report:
        from volterrafaces.training.trainer import train

        self.engine.check_ready()
        with self.lock:
            trained = train(self.engine, self._everything(), rate, map, progress)
            self.use(Fitted(trained.model, trained.calibration, trained.learned, self.version + 1))
            ids = {row: self.faces[key].id for row, key in enumerate(self._by_content())}
            self.findings.latest = [
                named_finding(each, self.subjects, None if each.row is None else ids[each.row])
                for each in trained.findings
            ]
        return trained.report

    def rebuild(self, rate: float) -> None:
        """Replace a model that must not stay. Without the networks, the starter takes its place."""
        if self.engine.is_ready:
            self.train(rate)
        else:
            self.use(None)

    def fit(self) -> None:
        """Train without measuring a threshold, for callers who only rank the candidates."""
        with self.lock:
            self.use(_uncalibrated(self.engine, self.engine.fit(self._everything()), self.version + 1))

    def _everything(self) -> TrainingSet:
        return self._training_set(self.engine, self._by_content())

    def _by_content(self) -> list[int]:
        """As in the service, so that the same files give the same model in any order."""
        return sorted(self.faces, key=lambda key: self.faces[key].digest)

    def _training_set(self, engine: Engine, keys: list[int]) -> TrainingSet:
        faces = [self.faces[key] for key in keys]
        subjects = np.array([face.subject for face in faces], np.int64)
        return TrainingSet(engine.prepare([face.found.image for face in faces]), subjects)


def _uncalibrated(engine: Engine, fitted: Model | None, version: int) -> Fitted:
    model = fitted or starter_for(engine)
    return Fitted(model, starter_calibration(model), fitted is not None, version)
