"""Frames from a video file, an animated GIF, a camera or a network stream."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from volterrafaces.errors import InvalidError, UnreadableError
from volterrafaces.imaging.decode import ImageInput
from volterrafaces.imaging.limits import DEFAULT_FPS

log = logging.getLogger("volterrafaces.video")

_ADDRESS = re.compile(r"[a-z][a-z0-9+]*:/", re.IGNORECASE)
_STREAM_HINT = "Check that it is on, and the address. In a password, write # as %23, / as %2F and ? as %3F."
_STREAM_TIMEOUT_MS = 10_000
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 5.0
# This many unreadable frames in a row are the end.
_MOST_DAMAGED = 1000


class Frame(NamedTuple):
    """`time` is in seconds from the first frame."""

    image: ImageInput
    time: float


# A file, a camera's number or a stream's address; or images, with or without their times.
Frames = str | os.PathLike[str] | int | Iterable[ImageInput | Frame | None]


def opened(
    frames: Frames, on_wait: Callable[[str], object] = log.warning
) -> Iterable[ImageInput | Frame | None]:
    return Source(frames, on_wait) if isinstance(frames, str | os.PathLike | int) else frames


def frames_of(frames: Frames, fps: float) -> Generator[Frame | None, None, None]:
    """None stands for a break in a live source, which ends its visits."""
    if not fps > 0:
        raise InvalidError("invalid_request", "`fps` must be above 0.")
    if isinstance(frames, bytes) or (isinstance(frames, np.ndarray) and frames.shape[2:] in ((), (3,))):
        raise InvalidError("invalid_request", "Give a list of frames, or a video's path. This is one image.")
    numbered = enumerate(opened(frames))
    return (each if each is None or isinstance(each, Frame) else Frame(each, n / fps) for n, each in numbered)


def without_secrets(address: str) -> str:
    """The scheme and the host. Cameras take passwords before the host, in the path and in the query."""
    scheme, _, rest = address.partition(":/")
    if re.search(r"[/?#].*@", rest := rest.lstrip("/"), re.DOTALL):
        # Either the password holds a slash, or the path an @. One cannot tell which part is the host.
        return f"the {scheme} stream"
    # No port: where a shell has cut an address short, that is the password's start.
    return f"{scheme}://{re.split(r'[:/?#;&]', rest.rpartition('@')[2])[0]}"


class Source:
    """A file gives every frame. A live source gives the newest one, and is opened again when it breaks off.

    `on_wait` is told about such breaks. `name` is fit to print.
    """

    def __init__(
        self, source: str | os.PathLike[str] | int, on_wait: Callable[[str], object] = log.warning
    ) -> None:
        text = str(source) if isinstance(source, int) else os.fspath(source)
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on `~ada.mp4`)
        self._on_wait = on_wait
        self._target: str | int
        if isinstance(source, int) or (text.isdecimal() and len(text) < 4 and not os.path.isfile(path)):  # noqa: PTH113
            self._target, self.name, self.is_live = int(text), f"camera {text}", True
        elif _ADDRESS.match(text.strip()) and not os.path.exists(path):  # noqa: PTH110
            self._target, self.name, self.is_live = text.strip(), without_secrets(text.strip()), True
        elif os.path.exists(path) and not path.is_dir():  # noqa: PTH110
            # FFmpeg takes the start of `12:30.mp4` for a protocol.
            self._target, self.name, self.is_live = str(path.absolute()), text, path.is_char_device()
        else:
            # It may be an address with its scheme left out.
            shown = "that source" if "@" in text or "=" in text else repr(text)
            raise UnreadableError(
                "unreadable_video", f"Cannot read {shown}: it is no file, camera number or rtsp:// address."
            )
        self._capture = self._open()
        if self._capture is None:
            hint = (
                _STREAM_HINT
                if _ADDRESS.match(text)
                else "Is it there, and free?"
                if self.is_live
                else "Is it a video?"
            )
            raise UnreadableError("unreadable_video", f"Cannot open {self.name}. {hint}")
        stated = self._capture.get(_cv2().CAP_PROP_FPS)
        self.fps: float = stated if 0 < stated <= 1000 else DEFAULT_FPS

    def __iter__(self) -> Iterator[Frame | None]:
        return self._newest_frames() if self.is_live else self._every_frame()

    def _open(self) -> Any:
        cv2 = _cv2()
        if isinstance(self._target, int) or self._target.startswith("/dev/video"):
            capture = cv2.VideoCapture(self._target)
        else:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _STREAM_TIMEOUT_MS]
            limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _STREAM_TIMEOUT_MS]
            capture = cv2.VideoCapture(self._target, cv2.CAP_FFMPEG, limits if self.is_live else [])
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture if capture.isOpened() else None

    def _every_frame(self) -> Iterator[Frame]:
        cv2, capture, latest = _cv2(), self._capture, -1.0
        try:
            while (pixels := _next_pixels(capture)) is not None:
                # Phones vary their rate, so the file's own times count, where it has any.
                stated = max(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0)
                latest = stated if stated > latest else latest + 1 / self.fps
                yield Frame(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), latest)
        finally:
            capture.release()
        if latest < 0:
            raise UnreadableError("unreadable_video", f"{self.name} holds no frame that can be read.")

    def _newest_frames(self) -> Iterator[Frame | None]:
        cv2, newest = _cv2(), _Newest()
        reader = threading.Thread(target=self._read_into, args=(newest,), daemon=True)
        reader.start()
        try:
            while True:
                taken = newest.take()
                yield taken and Frame(cv2.cvtColor(taken[0], cv2.COLOR_BGR2RGB), taken[1])
        finally:
            newest.closed.set()
            # A thread that is still inside FFmpeg when Python exits would abort the process.
            reader.join(_STREAM_TIMEOUT_MS / 1000 + 1)

    def _read_into(self, newest: "_Newest") -> None:
        """Reads all the time, as frames that waited in the network's buffers would come ever later."""
        capture, started, pause = self._capture, time.monotonic(), _FIRST_RETRY_SECONDS
        is_lost = False
        while not newest.closed.is_set():
            if capture and (pixels := _next_pixels(capture)) is not None:
                if is_lost:
                    self._on_wait(f"Reading {self.name} again.")
                newest.put((pixels, time.monotonic() - started))
                is_lost, pause = False, _FIRST_RETRY_SECONDS
                continue
            if not is_lost:
                self._on_wait(f"Lost {self.name}. Trying again until it is back.")
                newest.put(None)
            if capture:
                capture.release()
            is_lost, pause = True, min(2 * pause, _LONGEST_RETRY_SECONDS)
            capture = None if newest.closed.wait(pause) else self._open()
        if capture:
            capture.release()


def _next_pixels(capture: Any) -> Any:
    """BGR, or None at the end. Frames fail where a file is damaged, and until a stream's first key frame."""
    deadline = time.monotonic() + _STREAM_TIMEOUT_MS / 1000
    for _ in range(_MOST_DAMAGED):
        is_read, pixels = capture.read()
        if is_read or time.monotonic() > deadline:
            return pixels
    return None


class _Newest:
    """Hands the latest frame from one thread to another. A break, which is None, is never overwritten."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        self._changed = threading.Condition()
        self._waiting: list[tuple[Any, float] | None] = []

    def put(self, frame: tuple[Any, float] | None) -> None:
        with self._changed:
            self._waiting = [None, frame] if frame and None in self._waiting else [frame]
            self._changed.notify()

    def take(self) -> tuple[Any, float] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            return self._waiting.pop(0)


def _cv2() -> Any:
    """OpenCV, with its messages and FFmpeg's off: they quote an address whole, password and all."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    return cv2
