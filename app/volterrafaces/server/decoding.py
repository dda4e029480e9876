"""Bounds the memory that uploaded images take, without making a small one wait for a large one."""

import math
from contextlib import AbstractContextManager
from threading import BoundedSemaphore

from volterrafaces.imaging.decode import WORKING_PIXELS, Photo

# A 1080p camera's frame.
SMALL_PIXELS = 2_100_000


class DecodingGate:
    """Images queue with those of their own size, which the header gives before anything is decoded.

    `with gate(photo):` goes around all the work on one photo, its later and finer decodes included. Never
    hold it for two photos at once: both may need the same slot.
    """

    def __init__(self, slots: int) -> None:
        self._queues = {
            SMALL_PIXELS: BoundedSemaphore(slots),
            WORKING_PIXELS: BoundedSemaphore(slots),
            math.inf: BoundedSemaphore(1),
        }

    def __call__(self, photo: Photo) -> AbstractContextManager[object]:
        pixels = photo.peak_pixels
        return next(queue for most, queue in self._queues.items() if pixels <= most)
