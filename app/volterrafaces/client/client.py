"""`Client`: what a `Recognizer` does, asked of a running service."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from volterrafaces.client.access import Keys
from volterrafaces.client.answers import Detection, Identification
from volterrafaces.client.archives import Archives
from volterrafaces.client.batches import identify_in_batches
from volterrafaces.client.catalog import Collections, Faces, Subjects, box_text
from volterrafaces.client.connection import Connection, given
from volterrafaces.client.images import file_of, question
from volterrafaces.client.listing import Listing
from volterrafaces.client.sorting import Unsorted
from volterrafaces.client.training import Findings, Models, Trainings, raise_if_unsuccessful
from volterrafaces.client.visits import Visits
from volterrafaces.detection.choice import Pick
from volterrafaces.errors import InvalidError, NotFoundError, ProductError, or_raise
from volterrafaces.gallery.results import FindingKind
from volterrafaces.imaging.limits import DEFAULT_FPS
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.access import AuditView, KeyView, Me
from volterrafaces.schemas.collections import CollectionView
from volterrafaces.schemas.faces import EnrolledFace, FaceView
from volterrafaces.schemas.fields import check_collection_name
from volterrafaces.schemas.recognition import Comparison, Preview, VerifiedFace
from volterrafaces.schemas.sorting import AlikeFace, SearchResult, UnsortedView
from volterrafaces.schemas.subjects import SubjectView
from volterrafaces.schemas.trainings import FindingView, ModelView, TrainingView
from volterrafaces.schemas.visits import KeptVisit, VisitView
from volterrafaces.training.report import Report

if TYPE_CHECKING:
    from volterrafaces.client.watching import OnDecision, OnFrame
    from volterrafaces.imaging.decode import ImageInput
    from volterrafaces.video.sources import Frames

log = logging.getLogger("volterrafaces.client")


class Client:
    """The /v1 API of the service at `url`, for one of its collections. Threads may share it.

    Its methods go by people's names, as a `Recognizer`'s do. The rest of the API goes by ids, and is in
    `subjects`, `faces`, `unsorted`, `trainings`, `models`, `archives`, `collections`, `keys` and `audit`.

    A refusal raises a `ProductError` with the API's `code`. A busy service is asked again for `patience`
    seconds, and `on_wait` is told why.
    """

    def __init__(
        self,
        url: str,
        key: str,
        collection: str = "default",
        *,
        patience: float = 60,
        on_wait: Callable[[str], object] = log.warning,
    ) -> None:
        self.connection = connection = Connection(url, key, patience, on_wait)
        self.collections = Collections(connection, CollectionView, "/v1/collections")
        self.keys = Keys(connection, KeyView, "/v1/keys")
        self.audit = Listing(connection, AuditView, "/v1/audit")
        self._bind(collection)

    def _bind(self, collection: str) -> None:
        check_collection_name(collection)
        connection, path = self.connection, f"/v1/collections/{collection}"
        self.collection, self._path = collection, path
        self.subjects = Subjects(connection, SubjectView, f"{path}/subjects")
        self.faces = Faces(connection, FaceView, f"{path}/faces")
        self.unsorted = Unsorted(connection, UnsortedView, f"{path}/unsorted")
        self.visits = Visits(connection, KeptVisit, f"{path}/visits")
        self.trainings = Trainings(connection, TrainingView, f"{path}/trainings")
        self.models = Models(connection, ModelView, f"{path}/models")
        self.archives = Archives(connection, path)

    def using(self, collection: str) -> Self:
        """A client for another collection, which shares this one's connections."""
        other = copy(self)
        other._bind(collection)
        return other

    def __repr__(self) -> str:
        return f"<Client: {self.connection.url}, collection {self.collection!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.http.close()

    def me(self) -> Me:
        """The key's role and collection."""
        return self.connection.call(Me, "GET", "/v1/me")

    def enroll(
        self,
        subject: str,
        image: "ImageInput",
        *,
        pick: Pick | None = None,
        box: Box | Sequence[int] | None = None,
        display_name: str | None = None,
        reference: str | None = None,
        metadata: Any = None,
    ) -> EnrolledFace:
        """Add the image's face to `subject`, who is identifiable at once. Adding it again changes nothing.

        Of several faces, `pick` takes the "largest" or the "central" one, and `box` (x, y, width, height) the
        one that overlaps it most.
        """
        return self.faces.add(
            [image],
            subject=subject,
            pick=pick,
            box=box,
            display_name=display_name,
            reference=reference,
            metadata=metadata,
        ).faces[0]

    def remove(self, subject: str, face_id: str | None = None) -> int:
        """Erase a subject, or one of their faces. Returns the number of faces removed."""
        person = self.subjects.named(subject)
        if face_id is None:
            self.subjects.delete(person.id)
            return person.face_count
        if self.faces.get(face_id).subject_id != person.id:
            raise NotFoundError("face_not_found", f"{person.name!r} has no face with the id {face_id!r}.")
        self.faces.delete(face_id)
        return 1

    def train(self) -> Report:
        """Train now, and wait for the report. The service also trains by itself."""
        *_, job = self.trainings.follow(self.trainings.start().id)
        raise_if_unsuccessful(job)
        if not (job.model_version and (report := self.models.get(job.model_version).report)):
            raise InvalidError("no_faces", "There is nothing to learn from. Enroll some faces first.")
        return report

    def check(self, kind: FindingKind | None = None) -> Listing[FindingView]:
        """What the last training found: doubtful faces, one person under two names, who needs photos."""
        return Listing(self.connection, FindingView, f"{self._path}/check", kind=kind)

    def dismiss(self, finding: FindingView | str) -> None:
        """Never list this finding of `check` again. It may be given by its id."""
        id = finding if isinstance(finding, str) else finding.id
        Findings(self.connection, FindingView, f"{self._path}/check").dismiss(id)

    def detect(self, image: "ImageInput", *, min_face: int | None = None) -> Detection:
        """Every face in a photo, largest first. `min_face` is the smallest to look for, in pixels."""
        asked = question(image, min_face=min_face)
        return self.connection.call(Detection, "POST", "/v1/detect", **asked).about(image)

    def preview(self, image: "ImageInput") -> Preview:
        """The image upright and as a JPEG, whatever its format."""
        return self.connection.call(Preview, "POST", "/v1/preview", **question(image))

    def identify(
        self,
        image: "ImageInput",
        *,
        top_k: int = 5,
        explain: bool = False,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> Identification:
        """A decision and `top_k` candidates for every face. `false_match_rate` may only be made stricter."""
        asked = question(
            image, top_k=top_k, explain=explain, min_face=min_face, false_match_rate=false_match_rate
        )
        return self.connection.call(Identification, "POST", f"{self._path}/identify", **asked).about(image)

    def identify_all(
        self,
        images: Iterable["ImageInput"],
        *,
        top_k: int = 5,
        explain: bool = False,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> Iterator[Identification]:
        """As `identify` for each image in turn, many to a request."""
        options = {"explain": explain, "min_face": min_face, "false_match_rate": false_match_rate}
        return map(or_raise, self.identify_each(images, top_k=top_k, **options))

    def identify_each(
        self, images: Iterable["ImageInput"], **options: Any
    ) -> Iterator[Identification | ProductError]:
        """As `identify_all`, but an image that is refused gives its error, and the rest go on."""
        return identify_in_batches(self.connection, f"{self._path}/identify/batch", images, given(**options))

    def watch(
        self,
        frames: "Frames",
        *,
        fps: float = DEFAULT_FPS,
        min_face: int | None = None,
        false_match_rate: float | None = None,
        on_decision: "OnDecision | None" = None,
        on_frame: "OnFrame | None" = None,
    ) -> Generator[VisitView, None, None]:
        """Each visit as it ends, as from `Recognizer.watch`. The video is read here, and its frames sent."""
        from volterrafaces.client.watching import Watch

        options = given(min_face=min_face, false_match_rate=false_match_rate)
        return Watch(self.connection, self._path, options, on_decision).visits(frames, fps, on_frame)

    def explain(
        self,
        image: "ImageInput",
        *,
        face: int = 0,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> bytes:
        """A PNG of one face, counted in `identify`'s order, with each patch's vote drawn on it."""
        asked = question(image, face=face, min_face=min_face, false_match_rate=false_match_rate)
        return self.connection.read("image/png", "POST", f"{self._path}/explain", **asked)

    def verify(
        self,
        subject: str,
        image: "ImageInput",
        *,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> VerifiedFace:
        """Whether the image shows `subject`. With an `identify` key, use `subjects.verify` and an id."""
        id = self.subjects.named(subject).id
        return self.subjects.verify(id, image, min_face=min_face, false_match_rate=false_match_rate)

    def search(
        self,
        image: "ImageInput",
        *,
        limit: int = 20,
        pick: Pick | None = None,
        box: Box | Sequence[int] | None = None,
    ) -> list[AlikeFace]:
        """The stored faces that are most like the image's, named or not."""
        asked = question(image, limit=limit, pick=pick, box=box_text(box))
        return self.connection.call(SearchResult, "POST", f"{self._path}/search", **asked).faces

    def compare(
        self,
        source: "ImageInput",
        target: "ImageInput",
        *,
        pick: Pick | None = None,
        false_match_rate: float | None = None,
    ) -> Comparison:
        """Whether the one face of `source` is in `target`. Nobody need be enrolled."""
        files = {"source": file_of(source), "target": file_of(target)}
        params = given(pick=pick, false_match_rate=false_match_rate)
        return self.connection.call(Comparison, "POST", f"{self._path}/compare", files=files, params=params)
