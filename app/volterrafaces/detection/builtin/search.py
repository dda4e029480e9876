"""Where the faces of a photo are: cheap proposals that HOG confirms, then wider searches if need be."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from volterrafaces.detection.base import MAX_FACES, SMALLEST_FACE, FaceSquare
from volterrafaces.detection.builtin import hog, proposals
from volterrafaces.detection.builtin.hog import Detection
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import resize, to_grey, turned
from volterrafaces.imaging.types import Pixels

# The smallest face, as a share of the shorter side: at first, and when the photo seems to have smaller ones.
USUAL_SHARE = 1 / 6
SMALL_SHARE = 1 / 24
# A large JPEG is decoded at a reduced size, as long as that leaves a face this many pixels.
FACE_DETAIL = 56

# The most pixels that each detector is given, which bounds the time whatever is asked for.
_PROPOSAL_PIXELS = 4_000_000
_HOG_PIXELS = 1_000_000
_SMALLEST_UNASKED = 30
# A search for faces of some size starts a little lower, as HOG's own does.
_SLACK = 0.92
# The proposal score that is worth a look by HOG: in the first search, and in the wider ones.
_PROMISING = 0.5
_PROMISING_UNASKED = 1.2
_SURE = 2.0
# Small, turned faces are a long shot that every empty photo pays for, so HOG waits for a proposal this good.
_SURE_TURNED = 3.0
# Evidence (see `_Search.evidence`) that ends the search, and by which a wider search must beat the first.
_CONVINCING = 1.3
_MARGIN = 0.75


@dataclass
class _Search:
    """The faces found so far with the photo turned one way. Boxes are in the unturned, full-size photo."""

    photo: Photo
    turn: int = 0
    faces: list[Detection] = field(default_factory=list)
    reached: float = math.inf
    # The best face's HOG score plus a share of its proposal's: a false face seldom convinces both.
    evidence: float = 0.0

    def descend_to(self, smallest: float, promising: float = _PROMISING_UNASKED, gate: float = 0) -> None:
        """Look at the sizes between `smallest` and those already seen, if a proposal reaches `gate`."""
        grey, scale = self._view(smallest, proposals.FACE if self.reached < math.inf else FACE_DETAIL)
        candidates = proposals.propose(grey, _SLACK * smallest * scale, _SLACK * self.reached * scale)
        self.reached = smallest
        if not candidates or candidates[0].score < gate:
            return
        # Candidates come likeliest first, so after enough failures the rest are clutter.
        patience = 4 + min(grey.size / (smallest * scale) ** 2 / 16, 60)
        failed: list[Detection] = []
        for candidate in candidates:
            if candidate.score < promising or len(failed) >= patience or len(self.faces) >= MAX_FACES:
                break
            if self._is_known(self._in_photo(candidate, grey)) or any(map(candidate.repeats, failed)):
                continue
            if face := _confirm(grey, candidate, insist=candidate is candidates[0] and not self.faces):
                self._add(self._in_photo(face, grey), face.score + candidate.score / 4)
            else:
                failed.append(candidate)

    def scan_with_hog(self, smallest: float) -> None:
        grey, scale = self._view(smallest, FACE_DETAIL)
        extent, size = complex(*grey.shape[::-1]), smallest * scale
        for face in hog.scan(grey, extent / 2, extent + size * (0.25 + 0.25j), size):
            self._add(self._in_photo(face, grey), face.score)

    def follow_group(self, floor: float) -> None:
        """A group has rows of different sizes, with gaps between: halve the size while that finds more."""
        known = 0
        while len(self.faces) > known and self.reached > floor:
            known = len(self.faces)
            self.descend_to(max(self.reached / 2, floor))

    def _add(self, face: Detection, evidence: float) -> None:
        inside = 0 <= face.centre.real < self.photo.width and 0 <= face.centre.imag < self.photo.height
        if inside and not self._is_known(face):
            self.faces.append(face)
            self.evidence = max(self.evidence, evidence)

    def _is_known(self, box: Detection) -> bool:
        return any(map(box.covers, self.faces))

    def _view(self, smallest: float, detail: float) -> tuple[Pixels, float]:
        """The turned photo in grey, and its scale, at which `smallest` is about `detail` pixels or more."""
        grey = to_grey(self.photo.pixels(detail / smallest))
        while smallest * grey.shape[1] / self.photo.width >= 2 * FACE_DETAIL and min(grey.shape) > 1:
            grey = resize(grey, grey.shape[1] // 2, grey.shape[0] // 2)
        return turned(grey, self.turn), grey.shape[1] / self.photo.width

    def _in_photo(self, box: Detection, view: Pixels) -> Detection:
        middle, photo_middle = (
            complex(*view.shape[::-1]) / 2,
            complex(self.photo.width, self.photo.height) / 2,
        )
        step = abs(photo_middle) / abs(middle)
        centre = photo_middle + (box.centre - middle) * step * (-1j) ** (self.turn // 90)
        return Detection(centre, box.size * step, box.score)


class BuiltinDetector:
    name = "builtin"

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        faces, turn = _search(photo, min_face, turn)
        return [FaceSquare(f.centre, f.size, 1 / (1 + math.exp(-1 - 2 * f.score)), turn) for f in faces]

    def follow(self, photo: Photo, square: FaceSquare) -> None:
        return None


def _search(photo: Photo, min_face: int | None, turn: int | None) -> tuple[list[Detection], int]:
    """The faces, in pixels of the photo, and the clockwise turn that sets them upright."""
    shorter = min(photo.width, photo.height)
    if shorter < SMALLEST_FACE:
        return [], 0
    limit = max(_smallest_within(photo, _PROPOSAL_PIXELS, proposals.FACE), SMALLEST_FACE)
    usual = max(min_face or shorter * USUAL_SHARE, limit)
    if usual > 2 * shorter:
        return [], 0
    floor = usual if min_face else min(max(shorter * SMALL_SHARE, _SMALLEST_UNASKED, limit), usual)

    best = _Search(photo, turn or 0)
    for search in _searches(best, usual, floor, (90, 270, 180) if turn is None else ()):
        if search is best or search.evidence > best.evidence + _MARGIN:
            best = search
        if best.evidence >= _CONVINCING:
            break
    # Beside a face that dominates the photo, very small ones are bystanders.
    if all(face.size < 2 * usual for face in best.faces):
        best.follow_group(floor)
    return best.faces, best.turn


def _searches(upright: _Search, usual: float, floor: float, turns: tuple[int, ...]) -> Iterator[_Search]:
    """Ever wider searches. The caller stops at the first that convinces."""
    photo = upright.photo
    upright.descend_to(usual, _PROMISING)
    yield upright
    if not upright.faces:
        upright.scan_with_hog(max(usual, _smallest_within(photo, _HOG_PIXELS, hog.WINDOW)))
        yield upright
    smaller = _Search(photo, upright.turn, faces=list(upright.faces), reached=usual)
    while smaller.reached > floor and upright.evidence < _MARGIN:
        smaller.descend_to(max(smaller.reached / 2, floor))
        yield smaller
    sideways = [_Search(photo, turn) for turn in turns]
    for search in sideways:
        search.descend_to(usual)
        yield search
    if usual > floor and all(search.evidence < _MARGIN for search in (upright, smaller, *sideways)):
        for search in sideways:
            search.descend_to(max(usual / 2, floor), gate=_SURE_TURNED)
            yield search


def _smallest_within(photo: Photo, pixels: int, window: int) -> float:
    """The smallest face that a detector with this window can find in that many pixels."""
    return window * math.sqrt(photo.width * photo.height / pixels)


def _confirm(grey: Pixels, candidate: Detection, insist: bool) -> Detection | None:
    """HOG's box near a proposal. The surer the proposal, the less is asked of HOG."""
    threshold = -float(np.interp(candidate.score, (0, _SURE, 4), (0, 0.22, 0.8)))
    # A sure proposal, or the best hope, gets a second, wider look, in case it was off centre.
    for reach in (1.35, 1.9) if insist or candidate.score >= _SURE else (1.35,):
        extent = reach * candidate.size * (1 + 1j)
        if faces := hog.scan(grey, candidate.centre, extent, 0.9 * candidate.size, threshold):
            return max(faces, key=lambda face: face.score)
    return None
