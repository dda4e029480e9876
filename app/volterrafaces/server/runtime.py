"""The only wiring: from settings to the database, the caches and the services."""

import ctypes
import multiprocessing
import os
import platform
import signal
import threading
import warnings

import cv2
import pillow_heif
from PIL import Image

from volterrafaces.imaging.limits import MAX_PIXELS
from volterrafaces.server.cache.model_cache import ModelCache
from volterrafaces.server.config import Settings
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.decoding import DecodingGate
from volterrafaces.server.logs import configure_logs
from volterrafaces.server.services.context import Context

_M_ARENA_MAX = -8


def build_context(settings: Settings) -> Context:
    db = open_database(settings.database)
    decoders = min(os.cpu_count() or 1, 4)
    return Context(settings, db, ModelCache(db, settings), DecodingGate(max(2, decoders)))


def share_one_heap() -> None:
    """glibc gives threads eight heaps a core, and each keeps the room of the largest photo it has seen."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def set_up_process(settings: Settings) -> None:
    """What a process that answers or trains needs once."""
    configure_logs(settings.log_level)
    _set_up_imaging()
    if parent := multiprocessing.parent_process():

        def stop_with_parent() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=stop_with_parent, daemon=True).start()


def _set_up_imaging() -> None:
    """Settings of the whole process, which the library leaves to the program that it is part of."""
    # Requests are the unit of parallelism, so OpenCV's own pool would only compete with them.
    cv2.setNumThreads(0)
    # Its complaints about a damaged upload would go to the log.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Pillow checks sizes that turn up during decoding too. Its default would warn of photos that we accept.
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    pillow_heif.options.THUMBNAILS = pillow_heif.options.DEPTH_IMAGES = pillow_heif.options.AUX_IMAGES = False
