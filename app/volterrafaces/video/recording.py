"""A video of the frames that were watched, with each face's box and name."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.draw import marked
from volterrafaces.imaging.resample import resize
from volterrafaces.imaging.types import Box
from volterrafaces.video.sources import Frame

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
# A longer pause in the frames, such as a stream's outage, is cut out.
_LONGEST_PAUSE = 2.0


class Recording:
    """It plays at the scene's own speed: a frame is repeated where the next ones were dropped."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise InvalidError("unwritable", f"The video's name must end in one of {', '.join(_CODECS)}.")
        if path.exists():
            raise InvalidError("target_exists", f"{path} exists. Choose a new file.")
        self._path, self._fps = path.absolute(), fps
        self._writer: cv2.VideoWriter | None = None
        self._written_to = 0.0

    def add(self, frame: Frame, labels: Sequence[tuple[Box, str, bool]]) -> None:
        pixels = marked(frame.image, labels)
        if self._writer is None:
            self._size = pixels.shape[1] // 2 * 2, pixels.shape[0] // 2 * 2
            codec = cv2.VideoWriter.fourcc(*_CODECS[self._path.suffix.lower()])
            self._writer = cv2.VideoWriter(str(self._path), codec, self._fps, self._size)
            if not self._writer.isOpened():
                raise InvalidError("unwritable", f"Cannot write {self._path}.")
        if frame.time - self._written_to > _LONGEST_PAUSE:
            self._written_to = frame.time
        picture = cv2.cvtColor(resize(pixels, *self._size), cv2.COLOR_RGB2BGR)
        while self._written_to < frame.time + 0.5 / self._fps:
            self._writer.write(picture)
            self._written_to += 1 / self._fps

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()
