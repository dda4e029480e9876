"""From an upload to the faces in it, under a collection's framing."""

from typing import Literal, NamedTuple, cast, get_args

from volterrafaces.detection.faces import find_faces, infer_framing, pick_face
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.decode import Photo, open_photo
from volterrafaces.imaging.types import FoundFace, Framing
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import FramingChangedError

Pick = Literal["largest", "central"]


class Sighting(NamedTuple):
    framing: Framing
    faces: list[FoundFace]


# An upload, or the faces that were already found in it.
Picture = bytes | Sighting


def parse_pick(text: str | None) -> Pick | None:
    if text is not None and text not in get_args(Pick):
        raise InvalidError("invalid_request", "`pick` must be 'largest' or 'central'.")
    return cast(Pick | None, text)


def _framing_for(photo: Photo, framing: Framing | None, inferred: bool) -> Framing:
    # A photo taken for a crop would match on its background.
    if framing == "crops" and inferred and infer_framing(photo) != "crops":
        raise InvalidError(
            "framing_mismatch",
            f"The collection holds face crops, as its first image was one, and this image is "
            f"{photo.width}x{photo.height}. Send crops of at most 128 px, or use a collection "
            f"whose framing is set to 'photos' or 'crops'.",
        )
    return framing or infer_framing(photo)


def sight(
    ctx: Context,
    data: Picture,
    framing: Framing | None,
    inferred: bool = False,
    min_face: int | None = None,
    pick: Pick | None = None,
) -> Sighting:
    """Every face, largest first, or only the one that `pick` names."""
    if isinstance(data, Sighting):
        if framing not in (None, data.framing):
            raise FramingChangedError
        return data
    with ctx.decoding:
        photo = open_photo(data)
        framing = _framing_for(photo, framing, inferred)
        faces = find_faces(photo, framing, min_face)
    return Sighting(framing, [pick_face(faces, photo, pick)] if pick and faces else faces)


def no_face() -> InvalidError:
    return InvalidError("no_face", "No face was found in the image.")


def only_face(faces: list[FoundFace]) -> FoundFace:
    if not faces:
        raise no_face()
    if len(faces) > 1:
        raise InvalidError(
            "multiple_faces",
            f"The photo shows {len(faces)} faces. Crop it, or pass pick=largest or pick=central.",
            boxes=[vars(face.box) for face in faces],
        )
    return faces[0]
