"""Where the faces of a photo are."""

from app.imaging import hog
from app.imaging.decode import Photo
from app.imaging.hog import Detection
from app.imaging.resample import to_grey


def detect(photo: Photo, min_face: int | None) -> tuple[list[Detection], int]:
    smallest = max(min_face or min(photo.width, photo.height) / 6, max(photo.width, photo.height) / 30)
    grey = to_grey(photo.pixels(60 / smallest))
    scale = grey.shape[1] / photo.width
    extent = complex(*grey.shape[::-1])
    return [d.scaled(1 / scale) for d in hog.scan(grey, extent / 2, extent * 1.1, smallest * scale)], 0
