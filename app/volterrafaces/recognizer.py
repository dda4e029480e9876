"""The one pipeline: image, faces, features, gallery, decision."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from volterrafaces import answers
from volterrafaces.answers import (
    AlikeFace,
    Candidate,
    Comparison,
    Detection,
    EnrolledFace,
    Group,
    Identification,
    VerifiedFace,
)
from volterrafaces.batches import found_in_batches, identify_batch
from volterrafaces.core.types import Floats
from volterrafaces.core.voting import unit_length
from volterrafaces.detection.choice import Pick, Search, choose, only_face, some_faces
from volterrafaces.detection.faces import BUILTIN, detector_for
from volterrafaces.detection.framing import framed_faces
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.registry import EngineName, create_engine, default_engine
from volterrafaces.errors import InvalidError, ProductError, or_raise
from volterrafaces.imaging.decode import ImageInput, Photo, open_photo
from volterrafaces.imaging.digest import digest_of
from volterrafaces.imaging.limits import DEFAULT_FPS
from volterrafaces.imaging.quality import check_enrollable, quality_of
from volterrafaces.imaging.types import Box, FoundFace, Framing
from volterrafaces.naming import most_alike, resembled, verified
from volterrafaces.schemas.faces import checked_details
from volterrafaces.schemas.fields import checked_rate, subject_name
from volterrafaces.sorting.albums import Album
from volterrafaces.sorting.signatures import Signer, signer_for
from volterrafaces.stores import saved
from volterrafaces.stores.base import Store, face_conflict
from volterrafaces.stores.memory import MemoryStore
from volterrafaces.training.parallel import parallel_map
from volterrafaces.training.report import Report
from volterrafaces.video.judging import Ask, Judge
from volterrafaces.video.sources import Frame, Frames, frames_of
from volterrafaces.video.visits import Progress, Visit
from volterrafaces.video.watcher import Watcher

# An image, or the faces that `detect` found in it.
Probe = ImageInput | Detection
# Held around all work on an image's pixels, by a caller who must bound its memory.
Gate = Callable[[Photo], AbstractContextManager[Any]]
PathInput = str | os.PathLike[str]


class Recognizer:
    """Enrolls labelled faces and identifies new ones. Threads may share it.

    An image is a path, bytes, a Pillow image or a uint8 array, grey or RGB. `framing="crops"` takes each
    image as one face. `false_match_rate` is the share of strangers that may be named. The engine is `hybrid`
    where the networks' files are present, and otherwise `volterra`.
    """

    def __init__(
        self,
        engine: EngineName | None = None,
        *,
        framing: Framing = "photos",
        false_match_rate: float | None = None,
        models_dir: PathInput | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if framing not in get_args(Framing):
            raise InvalidError("invalid_request", "`framing` must be 'photos' or 'crops'.")
        folder = _folder(models_dir)
        chosen = create_engine(engine or default_engine(folder), options or {}, framing, folder)
        chosen.check_ready()
        rate = chosen.default_rate if false_match_rate is None else false_match_rate
        self._attach(MemoryStore(chosen), checked_rate(rate), nullcontext)

    @classmethod
    def over(cls, store: Store, false_match_rate: float = 0.01, gate: Gate = nullcontext) -> Self:
        """A recognizer that answers from faces which are kept elsewhere, as the service's are."""
        recognizer = cls.__new__(cls)
        recognizer._attach(store, false_match_rate, gate)
        return recognizer

    def _attach(self, store: Store, false_match_rate: float, gate: Gate) -> None:
        self.store = store
        self.false_match_rate = false_match_rate
        self._gate = gate

    def __repr__(self) -> str:
        if not isinstance(store := self.store, MemoryStore):
            return super().__repr__()
        return (
            f"<Recognizer: {store.engine.name}, {store.framing}, {len(store.faces)} faces of "
            f"{len(store.subjects)} subjects, false_match_rate={self.false_match_rate:g}>"
        )

    @property
    def subjects(self) -> list[str]:
        """The enrolled names, oldest first."""
        return [label.name for label in self._memory.subjects.values()]

    def enroll(
        self,
        subject: str,
        image: Probe,
        *,
        pick: Pick | None = None,
        box: Box | Sequence[int] | None = None,
        display_name: str | None = None,
        reference: str | None = None,
        metadata: Any = None,
    ) -> EnrolledFace:
        """Add the image's face to `subject`, who is identifiable at once. Adding it again changes nothing.

        Of several faces, `pick` takes the "largest" or the "central" one, and `box` (x, y, width, height) the
        one that overlaps it most. `display_name` is for a new subject. `search` gives back the face's
        `reference` and `metadata`.
        """
        store, name = self._memory, subject_name(subject)
        shown, details = display_name and subject_name(display_name), checked_details(reference, metadata)
        face = self.enrollable(image, Search(pick=pick, box=None if box is None else Box.of(box)))
        digest = digest_of(image.image if isinstance(image, Detection) else image)
        with store.lock:
            repeat = store.repeat_of(digest, face.box)
            stored = repeat or store.add(name, face, digest, shown, **details.model_dump())
            if (owner := store.subjects[stored.subject]).name != name:
                raise face_conflict(owner, stored.id)
            (other,) = [None] if repeat else self.resemblances([(name, face)])
        return EnrolledFace(stored.id, name, stored.found.box, repeat is None, quality_of(face.image), other)

    def resemblances(self, faces: Sequence[tuple[str, FoundFace]]) -> list[answers.Resemblance | None]:
        """For each subject's face, another subject whom it clearly matches."""
        keys = {subject: self.store.subject_key(subject) for subject in dict(faces)}
        rows, owners = self._features([face for _, face in faces]), [keys[subject] for subject, _ in faces]
        with self.store.gallery() as gallery:
            return [resembled(self.store, found) for found in gallery.resembled(rows, owners)]

    def remove(self, subject: str, face_id: str | None = None) -> int:
        """Forget a subject, or one of their faces. Returns the number of faces removed."""
        return self._memory.remove(self.store.subject_key(subject), face_id)

    def train(self) -> Report:
        """Learn kernels and a threshold from the enrolled faces. It is optional, and can be repeated."""
        if not self._memory.faces:
            raise InvalidError("no_faces", "There is nothing to learn from. Enroll some faces first.")
        with parallel_map(os.cpu_count() or 1) as map:
            return self._memory.train(self._rate(None), map)

    def check(self) -> list[answers.Finding]:
        """The faces and names that the last training found doubtful."""
        return self._memory.findings.open()

    def dismiss(self, finding: answers.Finding) -> None:
        """Never list this finding again."""
        self._memory.findings.dismissed.add(finding.id)

    def save(self, path: PathInput) -> None:
        """Write the faces and the model to one file. A model that knew a removed face is retrained first."""
        if self._memory.knows_removed:
            self._memory.rebuild(self._rate(None))
        saved.save(self._memory, self.false_match_rate, Path(path).expanduser())

    @classmethod
    def load(cls, path: PathInput, *, models_dir: PathInput | None = None) -> Self:
        return cls.over(*saved.load(Path(path).expanduser(), _folder(models_dir)))

    def detect(self, image: ImageInput, *, min_face: int | None = None) -> Detection:
        """Every face, largest first. `min_face` is the smallest to look for, in pixels."""
        return self.find(image, Search(min_face))

    def find(self, image: Probe, search: Search) -> Detection:
        """The faces that `search` asks for."""
        if isinstance(image, Detection):
            return self.find(image.image, search) if search.pick or search.box else image
        # To look for the networks' files would be a tenth of a crop's time.
        is_whole = self.store.framing == "crops" and not search.frames
        photo, detector = open_photo(image), BUILTIN if is_whole else detector_for(self.store.models_dir)
        with self._gate(photo):
            faces = framed_faces(photo, self.store.framing, search, detector, self.store.only_small_crops)
        return Detection(tuple(choose(faces, photo.width, photo.height, search)), image)

    def enrollable(self, image: Probe, search: Search) -> FoundFace:
        """The one face that an enrollment takes from the image. Raises if there is none fit for a gallery."""
        face = only_face(self.find(image, replace(search, main_only=True)))
        check_enrollable(face)
        return face

    def identify(
        self,
        image: Probe,
        *,
        top_k: int = 5,
        explain: bool = False,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> Identification:
        """A decision and `top_k` candidates for every face. `false_match_rate` may only be made stricter."""
        (answer,) = self.identify_all(
            [image], top_k=top_k, explain=explain, min_face=min_face, false_match_rate=false_match_rate
        )
        return answer

    def identify_all(
        self,
        images: Iterable[Probe],
        *,
        top_k: int = 5,
        explain: bool = False,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> Iterator[Identification]:
        """As `identify` for each image in turn, and faster."""
        answers = self.identify_each(
            images, top_k=top_k, explain=explain, min_face=min_face, false_match_rate=false_match_rate
        )
        return map(or_raise, answers)

    def identify_each(
        self,
        images: Iterable[Probe],
        *,
        top_k: int = 5,
        explain: bool = False,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> Iterator[Identification | ProductError]:
        """As `identify_all`, but an image that is refused gives its error, and the rest go on."""
        if top_k < 1:
            raise InvalidError("invalid_request", "`top_k` must be 1 or more.")
        rate, find = self._rate(false_match_rate), partial(self.find, search=self._probing(min_face))
        for batch in found_in_batches(images, find):
            yield from identify_batch(self.store, batch, rate, top_k, explain)

    def verify(
        self,
        subject: str,
        image: Probe,
        *,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> VerifiedFace:
        """Whether the image shows `subject`. Of several faces, the most alike answers."""
        faces = self.find(image, self._probing(min_face))
        best = most_alike(self.verify_each(subject, faces, false_match_rate))
        return replace(best, warning=self.store.warning)

    def verify_each(
        self, subject: str, faces: Detection, false_match_rate: float | None = None
    ) -> tuple[VerifiedFace, ...]:
        key, rate = self.store.subject_key(subject), self._rate(false_match_rate)
        rows = self._features(some_faces(faces))
        with self.store.gallery() as gallery:
            verdicts = [gallery.verify(row, key, rate) for row in rows[:, None]]
        return tuple(map(verified, verdicts, faces))

    def compare(
        self, source: Probe, target: Probe, *, pick: Pick | None = None, false_match_rate: float | None = None
    ) -> Comparison:
        """Whether the one face of `source` is in `target`. Nobody need be enrolled."""
        rate, search = self._rate(false_match_rate), replace(self._probing(), pick=pick)
        reference = only_face(self.find(source, replace(search, main_only=True)))
        faces = some_faces(self.find(target, search))
        rows = self._features([reference, *faces])
        with self.store.gallery() as gallery:
            verdicts = gallery.compare(rows[:1], rows[1:], rate)
        each = tuple(verified(*pair, reference) for pair in zip(verdicts, faces, strict=True))
        best = most_alike(each)
        source_quality, warning = quality_of(reference.image), self.store.warning
        verdict = best.match, best.score, best.threshold, best.reason
        return Comparison(*verdict, reference.box, source_quality, each, warning=warning)

    def group(self, images: Iterable[ImageInput], *, min_face: int | None = None) -> list[Group]:
        """Every face of the images by person, the largest group first. Nothing is enrolled."""
        return Album(self.signer, self.find, min_face).group(images, self.suggest)

    def search(
        self,
        image: Probe,
        among: Iterable[ImageInput] = (),
        *,
        limit: int = 20,
        pick: Pick | None = None,
        box: Box | Sequence[int] | None = None,
        min_face: int | None = None,
    ) -> list[AlikeFace]:
        """The faces most like the image's, of those that are enrolled and those in the images `among`."""
        if limit < 1:
            raise InvalidError("invalid_request", "`limit` must be 1 or more.")
        which = Search(pick=pick, box=None if box is None else Box.of(box), main_only=True)
        probe, album = only_face(self.find(image, which)), Album(self.signer, self.find, min_face)
        return album.search(among, self._memory, self._rate(None), probe, limit)

    def suggest(self, face: FoundFace) -> Candidate | None:
        """The enrolled subject whom a face that was found earlier matches, if any."""
        (answer,) = self.identify(Detection((face,), b""), top_k=1)
        return answer.candidates[0] if answer.decision == "match" else None

    def embed(self, image: Probe) -> Floats:
        """A unit vector for each face, (faces, d), comparable only with others of the same model."""
        self.store.model.engine.check_ready()
        rows = self.store.model.embed(self._features(some_faces(self.find(image, self._probing()))))
        return unit_length(rows.astype(np.float32))

    @property
    def signer(self) -> Signer:
        return signer_for(self.store.model.engine)

    def watch(
        self,
        frames: Frames,
        *,
        fps: float = DEFAULT_FPS,
        min_face: int | None = None,
        false_match_rate: float | None = None,
        on_decision: Callable[[Visit], object] | None = None,
        on_frame: Callable[[Frame, Progress], object] | None = None,
    ) -> Iterator[Visit]:
        """Each visit as it ends. The false-match rate holds for a whole visit, however long.

        `frames` is a video file, a camera's number, a stream's address, or images at `fps`. `on_decision`
        hears of a member as soon as they are named.
        """
        watcher = self.watcher(min_face=min_face, false_match_rate=false_match_rate)
        return watcher.visits(frames_of(frames, fps), on_decision, on_frame)

    def watcher(
        self, *, min_face: int | None = None, false_match_rate: float | None = None, ask: Ask | None = None
    ) -> Watcher:
        """As `watch`, for a caller who hands over each frame. `ask` is for a store that is of one moment."""
        self._rate(false_match_rate)
        judge = Judge(ask or (lambda question: question(self)), false_match_rate)
        return Watcher(judge, min_face, self._gate)

    @property
    def _memory(self) -> MemoryStore:
        if not isinstance(self.store, MemoryStore):
            raise TypeError("This recognizer only reads its store.")
        return self.store

    def _probing(self, min_face: int | None = None) -> Search:
        """A face that is not kept needs only the detail that the model reads, which spares a large decode."""
        return Search(min_face, detail=max(feature.detail for feature in self.store.model.engine.features))

    def _rate(self, asked: float | None) -> float:
        rate = checked_rate(self.false_match_rate if asked is None else asked)
        if rate > self.false_match_rate:
            raise InvalidError(
                "rate_too_loose", f"`false_match_rate` may be {self.false_match_rate:g}, as set, or stricter."
            )
        return rate

    def _features(self, faces: Sequence[FoundFace]) -> Prepared:
        return self.store.model.engine.prepare([face.image for face in faces])


def _folder(path: PathInput | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
