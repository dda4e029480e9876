"""Spoilt copies of a photo of one face: what a door camera sees on a bad day."""

import cv2
import numpy as np

from benchmarks.peer import Peer


def masked(image, face):
    """A flat mask from the nose to the chin. `face` is the peer's row for it."""
    left_eye, right_eye, nose = face[4:10].reshape(3, 2)
    x, y, width, height = face[:4]
    top, chin = (nose + (left_eye + right_eye) / 2) / 2, y + height
    corners = [(x, nose[1]), top, (x + width, nose[1]), (x + 0.85 * width, chin), (x + 0.15 * width, chin)]
    return cv2.fillPoly(image.copy(), [np.rint(corners).astype(np.int32)], (225, 200, 160))


def in_sunglasses(image, face):
    eyes, image = np.rint(face[4:8].reshape(2, 2)).astype(int), image.copy()
    apart = np.linalg.norm(eyes[0] - eyes[1])
    for eye in eyes.tolist():
        cv2.ellipse(image, eye, (round(0.44 * apart), round(0.32 * apart)), 0, 0, 360, (20, 20, 20), -1)
    return cv2.line(image, *eyes.tolist(), (20, 20, 20), max(round(apart / 12), 1))


def shrunk(image, face):
    """The face is 35 px wide."""
    return cv2.resize(image, None, fx=35 / face[2], fy=35 / face[2], interpolation=cv2.INTER_AREA)


def squeezed(image, face):
    return cv2.resize(image, None, fx=0.75, fy=1, interpolation=cv2.INTER_AREA)


def blurred(image, face):
    """Sigma 3, on a face of about 107 px."""
    return cv2.GaussianBlur(image, (0, 0), 3)


def noisy(image, face, gain=1.0, deviation=25):
    noise = np.random.default_rng(int(image.sum())).normal(0, deviation, (*image.shape[:2], 1))
    return np.clip(gain * image + noise, 0, 255).astype(np.uint8)


def dark(image, face):
    return noisy(image, face, 0.15, 2)


# Each with its JPEG quality.
DAMAGES = {
    "drawn mask": (masked, 90),
    "sunglasses": (in_sunglasses, 90),
    "35 px face": (shrunk, 60),
    "squeezed to 0.75": (squeezed, 90),
}
# These test only the false-match rate.
FLAWS = {"blurred": (blurred, 90), "noisy": (noisy, 90), "dark": (dark, 90)}


def damaged(peer: Peer, data: bytes, kind: str) -> bytes:
    """The file with its central face spoilt, or as it is if the peer finds no face to spoil."""
    image, (spoil, quality) = peer.decode(data), (DAMAGES | FLAWS)[kind]
    if (face := peer.central_face(image)) is None:
        return data
    return cv2.imencode(".jpg", spoil(image, face), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
