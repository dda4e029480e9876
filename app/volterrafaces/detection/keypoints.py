"""YuNet's five keypoints in a face's own pixels, on which SFace's chip is aligned."""

import numpy as np

from volterrafaces.detection.landmarks import Points
from volterrafaces.imaging.resample import warp
from volterrafaces.imaging.types import FaceImage
from volterrafaces.networks.yunet import YuNet

_VIEW = 96


def keypoints_of(face: FaceImage, yunet: YuNet) -> Points | None:
    """The eyes, the tip of the nose and the mouth's corners, or None if YuNet sees no face there."""
    if face.keypoints:
        return np.array(face.keypoints)
    height, width = face.pixels.shape[:2]
    a, b, x, y = face.alignment or (min(width, height), 0, 0, 0)
    side = complex(a, b)
    centre = complex(x, y) + side * (0.5 + 0.5j) if face.alignment else complex(width, height) / 2
    step = 2 * side / _VIEW
    origin = centre - side * (1 + 1j)
    cells = yunet.scan(warp(face.pixels, origin, step, step * 1j, _VIEW, _VIEW), 0.4)
    near = abs(cells.centres - _VIEW * (0.5 + 0.5j)) < _VIEW / 5
    if not near.any():
        return None
    return origin + step * np.average(cells.keypoints[near], axis=0, weights=cells.scores[near] ** 4)
