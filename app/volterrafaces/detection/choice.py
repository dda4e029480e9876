"""Which faces of an image a question is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import Box, FoundFace

Pick = Literal["largest", "central"]

# Two detectors' boxes on one face share more than this of the smaller. Cheek to cheek, two faces share less.
_SAME_FACE = 0.5
# A bystander's size, as a share of the main face's: anywhere; further from the middle; and there, in part
# hidden or turned away.
_TINY, _SMALL, _SMALLER = 0.45, 0.7, 0.92


@dataclass(frozen=True)
class Search:
    """`min_face` is in pixels. `pick` or `box` asks for one face, and `limit` for that many of the largest.
    `main_only` leaves out the bystanders, if there is one clear main face.

    `is_face` is the caller's word that the image is one face. `frames` is for a caller who sends a camera's
    frame as readily as a crop: a gallery of crops then has the frame's faces cut out for it. `detail` is
    for faces that will not be kept: the pixels across a face that their engine reads.
    """

    min_face: int | None = None
    pick: Pick | None = None
    box: Box | None = None
    limit: int | None = None
    min_confidence: float = 0.0
    is_face: bool = False
    frames: bool = False
    main_only: bool = False
    detail: int | None = None

    def __post_init__(self) -> None:
        if self.pick not in (None, *get_args(Pick)):
            raise InvalidError("invalid_request", "`pick` must be 'largest' or 'central'.")
        if self.pick and self.box:
            raise InvalidError("invalid_request", "Give `pick` or `box`, not both.")


def choose(faces: Sequence[FoundFace], width: int, height: int, search: Search) -> Sequence[FoundFace]:
    """Of the faces in an image of this size, largest first, those that `search` asks for."""

    def off_centre(face: FoundFace) -> float:
        box = face.box
        return math.hypot(2 * box.x + box.width - width, 2 * box.y + box.height - height)

    def is_cut(face: FoundFace) -> bool:
        box = face.box
        return min(box.x, box.y, width - box.x - box.width, height - box.y - box.height) <= 0

    def is_bystander(face: FoundFace, main: FoundFace) -> bool:
        if off_centre(face) <= 2 * off_centre(main):
            share = _TINY
        else:
            share = _SMALLER if is_cut(face) or not face.aligned else _SMALL
        return face.box.area < share**2 * main.box.area

    faces = [face for face in faces if face.confidence >= search.min_confidence]
    if faces and search.box:
        return [_under(search.box, faces)]
    if faces and search.pick:
        return [faces[0] if search.pick == "largest" else min(faces, key=off_centre)]
    if search.main_only and all(is_bystander(face, faces[0]) for face in faces[1:]):
        return faces[:1]
    return faces[: search.limit]


def _under(box: Box, faces: Sequence[FoundFace]) -> FoundFace:
    def fit(face: FoundFace) -> float:
        shared = box.overlap(face.box)
        return shared / (box.area + face.box.area - shared)

    if not fit(best := max(faces, key=fit)):
        raise InvalidError("no_face", "No face that was found overlaps the box.", boxes=_boxes(faces))
    return best


def some_faces(faces: Sequence[FoundFace]) -> Sequence[FoundFace]:
    if not faces:
        raise InvalidError("no_face", "No face was found in the image.")
    return faces


def only_face(faces: Sequence[FoundFace]) -> FoundFace:
    if len(some_faces(faces)) > 1:
        raise InvalidError(
            "multiple_faces",
            f"The photo shows {len(faces)} faces. Choose one with pick=largest, pick=central or its box.",
            boxes=_boxes(faces),
        )
    return faces[0]


def is_same_face(a: Box, b: Box) -> bool:
    """Whether two boxes in one file are on the same face."""
    return a.overlap(b) > _SAME_FACE * min(a.area, b.area)


def _boxes(faces: Sequence[FoundFace]) -> list[dict[str, int]]:
    return [vars(face.box) for face in faces]
