"""YuNet's five keypoints in a face's own pixels, on which SFace's chip is aligned.

They come from what is stored of a face and nothing else, so a face is read alike whichever detector found it.
"""

import math

import numpy as np

from volterrafaces.detection.candidates import Candidate, look
from volterrafaces.detection.landmarks import Points
from volterrafaces.imaging.types import FaceImage, Pixels
from volterrafaces.networks.yunet import YuNet

# YuNet's scores: a face at all, and one that is plain to see.
_LEAST_SCORE, _CLEAR = 0.4, 0.9
# A small face in a crop must be surer, as a shadow on a tight one can pass for it.
_IN_LOOSE_CROP = 0.7


def keypoints_of(face: FaceImage, yunet: YuNet) -> Points | None:
    """The eyes, the tip of the nose and the mouth's corners, or None if YuNet sees no face there."""
    if face.alignment:
        a, b, x, y = face.alignment
        found = _looks(yunet, face.pixels, complex(x, y) + complex(a, b) * (0.5 + 0.5j), complex(a, b))
    else:
        found = [_in_crop(yunet, face.pixels)]
    seen = [each for each in found if each and each.score >= _LEAST_SCORE]
    weights = [each.score**8 for each in seen]
    return np.average([each.keypoints for each in seen], axis=0, weights=weights) if seen else None


def _in_crop(yunet: YuNet, pixels: Pixels) -> Candidate | None:
    """Nothing says how loosely a crop is framed, and one look covers only so many sizes."""
    height, width = pixels.shape[:2]
    centre, side = complex(width, height) / 2, math.sqrt(width * height)
    if face := look(yunet, pixels, centre, complex(0.9 * side)):
        return face
    small = look(yunet, pixels, centre, complex(0.55 * side))
    return small if small and small.size < 0.6 * side and small.score >= _IN_LOOSE_CROP else None


def _looks(yunet: YuNet, pixels: Pixels, centre: complex, side: complex) -> list[Candidate | None]:
    """A mask misleads the alignment, so a doubtful face is also sought as it was cut out: in the middle."""
    first = look(yunet, pixels, centre, side)
    if first and first.score >= _CLEAR:
        return [first]
    height, width = pixels.shape[:2]
    second = look(yunet, pixels, complex(width, height) / 2, complex(max(width, height) / 2))
    # In a cut that the photo's edge has clipped, the middle may hold someone else.
    if not second or abs(second.centre - centre) > abs(side) / 2:
        return [first]
    best = first if first and first.score > second.score else second
    return [first, second, look(yunet, pixels, best.keypoints.mean(), best.size * best.direction)]
