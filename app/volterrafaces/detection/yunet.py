"""The search with YuNet: one small pass over the photo, then a close look at each doubtful face."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from volterrafaces.detection.base import MAX_FACES, SMALLEST_FACE, FaceSquare
from volterrafaces.detection.landmarks import Points
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import shrink, to_grey, turned, warp
from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.yunet import LOOK_SIDE, Cells, YuNet

# The smallest face, as a share of the longer side, or of a panorama's shorter one.
_SMALLEST_SHARE, _PANORAMA_SHARE = 1 / 30, 1 / 10
# The pixels that a pass gives the smallest face: by default, and in a crowd or when `min_face` asks.
_FACE_IN_PASS, _FACE_IN_FINE_PASS = 16, 26
_LEAST_PASS_SIDE, _MOST_PASS_PIXELS = 160, 1_500_000
# A JPEG is first decoded at this size or more, which holds enough of most faces to save a second decode.
_DECODED_SIDE = 900
_LEAST_RANGE = 128
_SKIN = (1.15, 0.95, 0.8)
# This many faces make a crowd, if one is under this many times the smallest size.
_CROWD, _CROWD_SIZE = 3, 2.5

# YuNet's scores: worth a look, a face after the look, a face without one, and more than any upside-down face.
_CANDIDATE, _FACE, _CLEAR, _UPRIGHT = 0.2, 0.67, 0.85, 0.905
# A photo whose best face is under this is tried turned. A turned one must win by the margin.
_CONVINCING, _MARGIN = 0.8, 0.03
_TURNS = (90, 270, 180)
# Each further angle is another chance for a false face, so a face that is seen only there must reach this.
_TURNED = 0.88
# Every photo with no face pays for the turned passes, so they are coarser until one finds something.
_TURNED_SCALE = 0.75
# A lean in radians from which a face is looked at set straight.
_LEANING = 0.3
# A doubtful face of this many times the smallest size is also looked at leaning 40 degrees each way.
_LARGE = 2.5
_FAR_LEANS = (cmath.rect(1, 0.7), cmath.rect(1, -0.7))

# The mean keypoints of an upright face, around their centre, which is also that of the face's square.
_MEAN_FACE = np.array([-0.21 - 0.229j, 0.21 - 0.229j, 0.024j, -0.179 + 0.217j, 0.179 + 0.217j])
# The square's side over the height of YuNet's box, which takes in the forehead.
_SQUARE = 0.8


@dataclass(frozen=True)
class Candidate:
    """What YuNet says of one face. `centre` is its box's, and `size` the side of the face's square."""

    score: float
    centre: complex
    size: float
    keypoints: Points

    @property
    def direction(self) -> complex:
        """The unit vector from the face's left to its right."""
        return cmath.rect(1, cmath.phase(np.vdot(_MEAN_FACE, self.keypoints - self.keypoints.mean())))

    def placed(self, origin: complex, step: complex) -> "Candidate":
        """In the image where this one's point p is `origin + step * p`."""
        return Candidate(
            self.score, origin + step * self.centre, abs(step) * self.size, origin + step * self.keypoints
        )

    def covers(self, other: "Candidate") -> bool:
        return abs(self.centre - other.centre) < 0.5 * max(self.size, other.size)


def look(network: YuNet, pixels: Pixels, centre: complex, side: complex) -> Candidate | None:
    """The face about `centre`, seen enlarged and straight. `side` is its square's top edge, left to right."""
    step = 2.2 * side / LOOK_SIDE
    middle = LOOK_SIDE * (0.5 + 0.5j)
    origin = centre - step * middle
    cells = network.scan(_cleared(warp(pixels, origin, step, step * 1j, LOOK_SIDE, LOOK_SIDE)), 0.2)
    for seen in _merged(cells):
        face = seen.placed(origin, step)
        if abs(face.centre - centre) < 0.45 * abs(side) and 0.55 < face.size / abs(side) < 1.8:
            return face
    return None


class YuNetDetector:
    name = "yunet"

    def __init__(self, network: YuNet) -> None:
        self._network = network

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        shorter, longer = sorted((photo.width, photo.height))
        if shorter < SMALLEST_FACE:
            return []
        smallest = max(min_face or min(longer * _SMALLEST_SHARE, shorter * _PANORAMA_SHARE), SMALLEST_FACE)
        search = _Search(self._network, photo, 0.75 * smallest, 0.75 * (min_face or SMALLEST_FACE))
        scale = (_FACE_IN_FINE_PASS if min_face else _FACE_IN_PASS) / smallest
        turn, faces = search.any_way_up(scale) if turn is None else (turn, search.scan(scale, turn, []))
        if not min_face and len(faces) >= _CROWD and min(f.size for f in faces) < _CROWD_SIZE * smallest:
            faces = search.scan(_FACE_IN_FINE_PASS / smallest, turn, faces)
        return [_square(face, turn) for face in faces]

    def follow(self, photo: Photo, square: FaceSquare) -> FaceSquare | None:
        direction = cmath.rect(1, square.tilt or 0) * _across(square.turn)
        face = _look_in(self._network, photo, square.centre, square.size * direction)
        return _square(face, square.turn) if face and face.score >= _FACE else None


@dataclass(frozen=True)
class _Search:
    """Faces under `small` must be convincing, and those under `floor` are passed over.

    Sizes and places are in pixels of the unturned, full-size photo.
    """

    network: YuNet
    photo: Photo
    small: float
    floor: float

    def any_way_up(self, scale: float) -> tuple[int, list[Candidate]]:
        """The turn that shows faces best, and those faces."""
        best_turn, best = 0, self.scan(scale, 0, [])
        for turn in self._turns_to_try(best):
            faces = self.scan(_TURNED_SCALE * scale, turn, [])
            if _evidence(faces) >= max(_evidence(best) + (0 if best_turn else _MARGIN), _TURNED):
                best_turn, best = turn, faces
                if _evidence(best) >= _UPRIGHT:
                    break
        return best_turn, self.scan(scale, best_turn, best) if best_turn else best

    def scan(self, scale: float, turn: int, known: list[Candidate]) -> list[Candidate]:
        """`known`, and the further faces in a pass over the photo at this scale."""
        view = turned(_tinted(_cleared(self._view(scale))), turn)
        middle, view_middle = (
            complex(self.photo.width, self.photo.height) / 2,
            complex(*view.shape[1::-1]) / 2,
        )
        step = abs(middle) / abs(view_middle) * _across(turn)
        faces = list(known)
        # Candidates come surest first, so after enough failures the rest are clutter.
        patience = 3 + view.shape[0] * view.shape[1] // 50_000
        for seen in _merged(self.network.scan(view, _CANDIDATE)):
            candidate = seen.placed(middle - step * view_middle, step)
            is_small = candidate.size < self.small
            if candidate.size < self.floor or (is_small and candidate.score < _FACE):
                continue
            if any(map(candidate.covers, faces)):
                continue
            face = self._confirmed(candidate, turn)
            if face and not any(map(face.covers, faces)):
                faces.append(face)
                patience += 1
            elif not (patience := patience - 1):
                break
            if len(faces) >= MAX_FACES:
                break
        return faces

    def _turns_to_try(self, upright: list[Candidate]) -> Iterator[int]:
        """YuNet also sees faces on their side or head, less surely. A look costs less than a pass."""
        if _evidence(upright) < _CONVINCING:
            yield from _TURNS
        elif _evidence(upright) < _UPRIGHT or len(upright) > _CROWD:
            surest = max(upright, key=lambda face: face.score)
            for turn in _TURNS:
                if (face := self._look(surest, _across(turn))) and face.score >= surest.score:
                    yield turn

    def _confirmed(self, candidate: Candidate, turn: int) -> Candidate | None:
        across, is_large = _across(turn), candidate.size > _LARGE * self.small
        leans = abs(cmath.phase(candidate.direction / across)) > _LEANING
        if candidate.score >= (_UPRIGHT if is_large else _CLEAR) and not leans:
            return candidate
        closer = self._look(candidate, candidate.direction if leans else across)
        second = closer.score if closer else 0
        if is_large and second < _CLEAR:
            # YuNet gives a face that leans far the keypoints of an upright one.
            for lean in _FAR_LEANS:
                if (face := self._look(candidate, across * lean)) and face.score >= _TURNED:
                    return face
        if candidate.score >= max(second, _CONVINCING):
            return candidate
        score = second if second >= _CLEAR else (candidate.score + 2 * second) / 3
        least = _CONVINCING if candidate.size < self.small else _FACE
        return replace(closer, score=score) if closer and score >= least else None

    def _look(self, face: Candidate, direction: complex) -> Candidate | None:
        return _look_in(self.network, self.photo, face.centre, face.size * direction)

    def _view(self, scale: float) -> Pixels:
        width, height = self.photo.width, self.photo.height
        scale = max(scale, _LEAST_PASS_SIDE / max(width, height))
        scale = min(scale, math.sqrt(_MOST_PASS_PIXELS / width / height), 1)
        return shrink(
            _decoded(self.photo, scale), max(round(width * scale), 1), max(round(height * scale), 1)
        )


def _look_in(network: YuNet, photo: Photo, centre: complex, side: complex) -> Candidate | None:
    pixels = _decoded(photo)
    scale = pixels.shape[1] / photo.width
    found = look(network, pixels, centre * scale, side * scale)
    return found and found.placed(0, 1 / scale)


def _decoded(photo: Photo, scale: float = 0) -> Pixels:
    return photo.pixels(max(scale, _DECODED_SIDE / max(photo.width, photo.height)))


def _merged(cells: Cells) -> Iterator[Candidate]:
    """A candidate for each face, surest first. The mean of its cells is steadier than the best of them."""
    heights = cells.extents.imag
    left = np.ones(len(heights), bool)
    while left.any():
        best = left.argmax()
        same = left & (abs(cells.centres - cells.centres[best]) <= 0.3 * heights[best])
        same &= (heights <= 2 * heights[best]) & (heights >= heights[best] / 2)
        same[best] = True
        left &= ~same
        weights = cells.scores[same].astype(np.float64) ** 8
        weights /= weights.sum()
        yield Candidate(
            float(cells.scores[best]),
            complex(weights @ cells.centres[same]),
            _SQUARE * float(weights @ heights[same]),
            weights @ cells.keypoints[same],
        )


def _cleared(pixels: Pixels) -> Pixels:
    """YuNet misses faces in haze and in the dark, so a narrow range of levels is widened."""
    darkest, brightest = cv2.minMaxLoc(pixels.reshape(len(pixels), -1))[:2]
    if brightest - darkest >= _LEAST_RANGE:
        return pixels
    gain = _LEAST_RANGE / max(brightest - darkest, 16)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=gain, beta=20 - gain * darkest), np.uint8)


def _tinted(pixels: Pixels) -> Pixels:
    """YuNet finds small faces partly by their colour, so a grey photo is given that of skin."""
    if pixels.ndim == 3 and np.ptp(pixels[::16, ::16], axis=2).max() > 8:
        return pixels
    grey = to_grey(pixels)
    return np.asarray(cv2.merge([cv2.convertScaleAbs(grey, alpha=gain) for gain in _SKIN]), np.uint8)


def _across(turn: int) -> complex:
    """The direction, in the photo, that this turn makes left to right."""
    return complex((-1j) ** (turn // 90))


def _evidence(faces: list[Candidate]) -> float:
    return max((face.score for face in faces), default=0.0)


def _square(face: Candidate, turn: int) -> FaceSquare:
    # Clients such as double-take drop what is under 0.8, and of YuNet's 0.7 about that share are faces.
    confidence = 1 / (1 + math.exp(-12 * (face.score - 0.58)))
    tilt = cmath.phase(face.direction / _across(turn))
    return FaceSquare(complex(face.keypoints.mean()), face.size, confidence, turn, tilt)
