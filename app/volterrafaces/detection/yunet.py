"""The search with YuNet: one small pass over the photo, then a close look at each doubtful face."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from volterrafaces.detection.base import MAX_FACES, SMALLEST_FACE, FaceSquare
from volterrafaces.detection.candidates import Candidate, candidates_in, look
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import shrink, turned
from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.yunet import YuNet

# The smallest face, as a share of the longer side, or of a panorama's shorter one.
_SMALLEST_SHARE, _PANORAMA_SHARE = 1 / 30, 1 / 10
# The pixels that a pass gives the smallest face: by default, and in a crowd or when `min_face` asks.
_FACE_IN_PASS, _FACE_IN_FINE_PASS = 16, 26
_LEAST_PASS_SIDE, _MOST_PASS_PIXELS = 160, 1_500_000
# A JPEG is first decoded at this size or more, which holds enough of most faces to save a second decode.
_DECODED_SIDE = 900
# This many faces make a crowd, if one is under this many times the smallest size.
_CROWD, _CROWD_SIZE = 3, 2.5

# YuNet's scores: a likely face, a face outright, and more than any upside-down face.
_FACE, _CLEAR, _UPRIGHT = 0.67, 0.85, 0.905
# The mean of three scores that makes a face, from each multiple of the small size. Clutter is mostly small.
_ON_BALANCE = ((1.25, 0.63), (1, 0.72), (0, 0.8))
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

# A face's square is centred this many of its sides below the middle between YuNet's box and keypoints.
_SQUARE_DROP = 0.03


class YuNetDetector:
    name = "yunet"

    def __init__(self, network: YuNet) -> None:
        self._network = network

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        shorter, longer = sorted((photo.width, photo.height))
        if shorter < SMALLEST_FACE:
            return []
        usual = max(min(longer * _SMALLEST_SHARE, shorter * _PANORAMA_SHARE), SMALLEST_FACE)
        smallest = max(min_face or usual, SMALLEST_FACE)
        search = _Search(self._network, photo, 0.75 * smallest, 0.75 * (min_face or SMALLEST_FACE))
        # A finer pass comes second, since the largest faces outgrow the network in it.
        scale = min(_FACE_IN_PASS / usual, _FACE_IN_FINE_PASS / smallest)
        turn, faces = search.any_way_up(scale) if turn is None else (turn, search.scan(scale, turn, []))
        is_crowd = len(faces) >= _CROWD and min(face.size for face in faces) < _CROWD_SIZE * usual
        if smallest < usual or (is_crowd and smallest == usual):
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
        view = turned(self._view(scale), turn)
        middle = complex(self.photo.width, self.photo.height) / 2
        view_middle = complex(*view.shape[1::-1]) / 2
        step = abs(middle) / abs(view_middle) * _across(turn)
        faces = list(known)
        # Candidates come surest first, so after enough failures the rest are clutter.
        patience = 3 + view.shape[0] * view.shape[1] // 50_000
        for seen in candidates_in(self.network, view):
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
        direction = candidate.direction if leans else across
        closer = self._look(candidate, direction)
        second = closer.score if closer else 0
        if is_large and second < _CLEAR:
            # YuNet gives a face that leans far the keypoints of an upright one.
            for lean in _FAR_LEANS:
                if (face := self._look(candidate, across * lean)) and face.score >= _TURNED:
                    return face
        best = closer if closer and second > candidate.score else candidate
        if best.score >= _CLEAR or min(candidate.score, second) >= _CONVINCING:
            return best
        return self._on_balance(best, candidate.score + second, direction)

    def _on_balance(self, face: Candidate, two_scores: float, direction: complex) -> Candidate | None:
        """A third opinion, closer and in a mirror, which a false face seldom survives. The mean decides."""
        least = next(score for share, score in _ON_BALANCE if face.size >= share * self.small)
        if two_scores + _UPRIGHT < 3 * least:
            return None
        third = _look_in(self.network, self.photo, face.centre, 0.8 * face.size * direction, mirrored=True)
        score = (two_scores + (third.score if third else 0)) / 3
        return replace(face, score=score) if score >= least else None

    def _look(self, face: Candidate, direction: complex) -> Candidate | None:
        return _look_in(self.network, self.photo, face.centre, face.size * direction)

    def _view(self, scale: float) -> Pixels:
        width, height = self.photo.width, self.photo.height
        scale = max(scale, _LEAST_PASS_SIDE / max(width, height))
        scale = min(scale, math.sqrt(_MOST_PASS_PIXELS / width / height), 1)
        return shrink(
            _decoded(self.photo, scale), max(round(width * scale), 1), max(round(height * scale), 1)
        )


def _look_in(
    network: YuNet, photo: Photo, centre: complex, side: complex, mirrored: bool = False
) -> Candidate | None:
    pixels = _decoded(photo)
    scale = pixels.shape[1] / photo.width
    found = look(network, pixels, centre * scale, side * scale, mirrored)
    return found and found.placed(0, 1 / scale)


def _decoded(photo: Photo, scale: float = 0) -> Pixels:
    return photo.pixels(max(scale, _DECODED_SIDE / max(photo.width, photo.height)))


def _across(turn: int) -> complex:
    """The direction, in the photo, that this turn makes left to right."""
    return complex((-1j) ** (turn // 90))


def _evidence(faces: list[Candidate]) -> float:
    return max((face.score for face in faces), default=0.0)


def _square(face: Candidate, turn: int) -> FaceSquare:
    # Clients such as double-take drop what is under 0.8, and of YuNet's 0.7 about that share are faces.
    confidence = 1 / (1 + math.exp(-12 * (face.score - 0.58)))
    tilt = cmath.phase(face.direction / _across(turn))
    centre = (
        face.centre + complex(face.keypoints.mean())
    ) / 2 + _SQUARE_DROP * face.size * face.direction * 1j
    return FaceSquare(centre, face.size, confidence, turn, tilt)
