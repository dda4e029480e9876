"""YuNet's five keypoints in a face's own pixels, on which SFace's chip is aligned.

They come from what is stored of a face and nothing else, so a face is read alike whichever detector found it.
"""

import math

from volterrafaces.detection.landmarks import Points
from volterrafaces.detection.yunet import look
from volterrafaces.imaging.types import FaceImage
from volterrafaces.networks.yunet import YuNet

_LEAST_SCORE = 0.4


def keypoints_of(face: FaceImage, yunet: YuNet) -> Points | None:
    """The eyes, the tip of the nose and the mouth's corners, or None if YuNet sees no face there."""
    if face.alignment:
        a, b, x, y = face.alignment
        side = complex(a, b)
        centre = complex(x, y) + side * (0.5 + 0.5j)
    else:
        height, width = face.pixels.shape[:2]
        side, centre = complex(0.9 * math.sqrt(width * height)), complex(width, height) / 2
    found = look(yunet, face.pixels, centre, side)
    return found.keypoints if found and found.score >= _LEAST_SCORE else None
