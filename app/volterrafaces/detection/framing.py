"""An image's faces, in the form that a gallery of photos, or one of crops, holds."""

from dataclasses import replace

from volterrafaces.detection.base import Detector
from volterrafaces.detection.choice import Search
from volterrafaces.detection.faces import MAX_CROP_SIDE, find_faces, infer_framing, whole_face
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.render import reframe
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing

# A face that spans this share of the image's longer side leaves no background to speak of.
_CROP_SHARE = 0.5
# A cut-out for a gallery of crops shows this much around the aligned face.
_CROP_ZOOM = 1.2


def framed_faces(
    photo: Photo, framing: Framing, search: Search, detector: Detector, only_small: bool
) -> list[FoundFace]:
    """Largest first. `only_small` is for a gallery of crops whose owner never asked for crops."""
    if framing == "photos":
        return _as_photos(photo, search, detector)
    is_large = infer_framing(photo) != "crops" and not search.is_face
    if is_large and search.frames:
        faces = find_faces(photo, "photos", search.min_face, detector)
        if len(faces) != 1 or faces[0].box.width < _CROP_SHARE * max(photo.width, photo.height):
            return [replace(face, image=_cut_out(face.image)) for face in faces]
    elif is_large and only_small:
        # A photo taken for a crop would match on its background.
        raise InvalidError(
            "framing_mismatch",
            f"This collection holds face crops, as its first image was one, and this image is "
            f"{photo.width}x{photo.height}. Send crops of at most {MAX_CROP_SIDE} px, or use another "
            "collection.",
        )
    return find_faces(photo, "crops")


def _as_photos(photo: Photo, search: Search, detector: Detector) -> list[FoundFace]:
    faces = find_faces(photo, "photos", search.min_face, detector, search.detail)
    if search.box and not any(search.box.overlap(face.box) for face in faces):
        # The caller may have seen a smaller face than the usual search looks for.
        smaller = max(min(search.box.width, search.box.height) // 2, 1)
        return find_faces(photo, "photos", smaller, detector, search.detail)
    if not search.is_face:
        return faces
    # The detector's box aligns better than the image's own, where it gives one.
    face = faces[0] if faces else whole_face(photo)
    return [replace(face, box=Box(0, 0, photo.width, photo.height), confidence=1.0)]


def _cut_out(face: FaceImage) -> FaceImage:
    return FaceImage(reframe(face.pixels, face.alignment, MAX_CROP_SIDE, MAX_CROP_SIDE, _CROP_ZOOM))
