"""Uploads from callers who cannot choose a framing, and send a small crop as readily as a camera's frame.

Their images never make a collection one of crops, and a frame is never taken for a face.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from volterrafaces.detection.faces import MAX_CROP_SIDE, find_faces, infer_framing, whole_face
from volterrafaces.errors import ProductError
from volterrafaces.imaging.decode import Photo, open_photo
from volterrafaces.imaging.quality import check_enrollable
from volterrafaces.imaging.render import reframe
from volterrafaces.imaging.store import encode_png
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing
from volterrafaces.schemas.faces import EnrolledFace
from volterrafaces.schemas.fields import subject_name
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.state import read_state
from volterrafaces.server.services.catalog.named_subjects import stored_name
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import (
    FramingChangedError,
    NewFace,
    Owner,
    store_faces,
)
from volterrafaces.server.services.recognition.uploads import Sighting, no_face, only_face

Result = TypeVar("Result")

# A face that spans this share of the image's longer side leaves no background to speak of.
_CROP_SHARE = 0.5
# A cut-out for a collection of crops shows this much around the aligned face.
_CROP_ZOOM = 1.2


@dataclass(frozen=True)
class Search:
    """At most `limit` faces, the largest. `is_face` is the caller's word that the image is one face."""

    limit: int | None = None
    min_confidence: float = 0.0
    is_face: bool = False


def in_framing(ctx: Context, ref: CollectionRef, attempt: Callable[[Framing], Result]) -> Result:
    """Run `attempt` under the collection's framing, and again if another writer changes that."""
    while True:
        with suppress(FramingChangedError):
            return attempt(read_state(ctx.db, ref).framing or "photos")


def look(ctx: Context, data: bytes, framing: Framing, search: Search) -> Sighting:
    """One face or more, largest first, in the form that a collection with `framing` holds."""
    with ctx.decoding:
        photo = open_photo(data)
        faces = (_as_crops if framing == "crops" else _as_photos)(photo, search.is_face)
    if not (wanted := [face for face in faces if face.confidence >= search.min_confidence]):
        raise no_face()
    return Sighting(framing, wanted[: search.limit])


def _as_photos(photo: Photo, is_face: bool) -> list[FoundFace]:
    faces = find_faces(photo, "photos")
    if not is_face:
        return faces
    # The detector's box aligns better than the image's own, where it gives one.
    face = faces[0] if faces else whole_face(photo)
    return [replace(face, box=Box(0, 0, photo.width, photo.height), confidence=1.0)]


def _as_crops(photo: Photo, is_face: bool) -> list[FoundFace]:
    if not is_face and infer_framing(photo) != "crops":
        faces = find_faces(photo, "photos")
        if len(faces) != 1 or faces[0].box.width < _CROP_SHARE * max(photo.width, photo.height):
            return [replace(face, image=_cut_out(face.image)) for face in faces]
    return find_faces(photo, "crops")


def _cut_out(face: FaceImage) -> FaceImage:
    return FaceImage(reframe(face.pixels, face.alignment, MAX_CROP_SIDE, MAX_CROP_SIDE, _CROP_ZOOM))


def enroll(ctx: Context, ref: CollectionRef, subject: str, data: bytes, search: Search) -> EnrolledFace:
    """Enroll the image's one face for the subject of this name, in any case, who is created if new."""
    subject, sha256 = subject_name(subject), hashlib.sha256(data).hexdigest()

    def attempt(framing: Framing) -> EnrolledFace:
        face = only_face(look(ctx, data, framing, search).faces)
        check_enrollable(face)
        png = encode_png(face.image.pixels)
        new = NewFace(Owner(name=stored_name(ctx, ref, subject)), sha256, face.box, face.image, png)
        (outcome,) = store_faces(ctx, ref, framing, [new])
        if isinstance(outcome, ProductError):
            raise outcome
        return outcome

    return in_framing(ctx, ref, attempt)
