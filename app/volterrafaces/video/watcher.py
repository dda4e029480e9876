"""One scene, frame by frame."""

import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

from volterrafaces.imaging.decode import ImageInput, Photo, open_photo
from volterrafaces.stores.base import Store
from volterrafaces.video.judging import Judge
from volterrafaces.video.scanning import Scanner
from volterrafaces.video.sightings import Sighting
from volterrafaces.video.sources import Frame
from volterrafaces.video.tracker import Tracker
from volterrafaces.video.visits import Progress, Visit

# The largest faces of a frame that are followed.
MAX_FACES = 32


class Watcher:
    """`Recognizer.watcher` makes one. Give it a scene's frames in order, from one thread at a time."""

    def __init__(
        self, judge: Judge, min_face: int | None, gate: Callable[[Photo], AbstractContextManager[Any]]
    ) -> None:
        self._judge, self._gate = judge, gate
        self._scanner, self._tracker = Scanner(min_face), Tracker(judge)
        self._revision: Hashable = None
        self._frame, self._min_face = -1, min_face

    @property
    def warning(self) -> str | None:
        """Why fewer people are named than the gallery's owner expects, if they are."""
        return self._judge.warning()

    def see(self, image: ImageInput, time: float, frame: int | None = None) -> Progress:
        """`time` is in seconds, and `frame` the frame's number if some were left out.

        An image that cannot be read raises, and leaves the visits as they were.
        """
        self._frame = self._frame + 1 if frame is None else frame
        store, photo = self._follow_gallery(), open_photo(image)
        with self._gate(photo):
            faces = self._scanner.faces(photo, time, store)
        if faces is None:
            return self._tracker.hold(self._frame, time)
        return self._tracker.update([Sighting(face, self._frame, time) for face in faces[:MAX_FACES]], time)

    def finish(self) -> Progress:
        """End the visits that are open."""
        self._follow_gallery()
        self._scanner = Scanner(self._min_face)
        return self._tracker.finish()

    def visits(
        self,
        frames: Iterator[Frame | None],
        on_decision: Callable[[Visit], object] | None,
        on_frame: Callable[[Frame, Progress], object] | None,
    ) -> Iterator[Visit]:
        if warning := self.warning:
            warnings.warn(warning, stacklevel=2)
        for frame in chain(frames, [None]):
            progress = self.see(*frame) if frame else self.finish()
            if on_decision:
                for visit in progress.decided:
                    on_decision(visit)
            if frame and on_frame:
                on_frame(frame, progress)
            yield from progress.ended

    def _follow_gallery(self) -> Store:
        enrolled = self._judge.current()
        if (revision := (enrolled.store.revision, enrolled.false_match_rate)) != self._revision:
            self._tracker.review()
            self._revision = revision
        return enrolled.store
