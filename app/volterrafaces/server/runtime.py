"""The only wiring: from settings to the database, the caches and the services."""

import ctypes
import multiprocessing
import os
import platform
import signal
import threading

from volterrafaces.server.cache.model_cache import ModelCache
from volterrafaces.server.config import Settings
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.logs import configure_logs
from volterrafaces.server.services.context import Context

_M_ARENA_MAX = -8


def build_context(settings: Settings) -> Context:
    db = open_database(settings.database)
    decoders = min(os.cpu_count() or 1, 4)
    return Context(settings, db, ModelCache(db, settings), threading.BoundedSemaphore(max(2, decoders)))


def share_one_heap() -> None:
    """glibc gives threads eight heaps a core, and each keeps the room of the largest photo it has seen."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def set_up_process(settings: Settings) -> None:
    """What a process that answers or trains needs once."""
    configure_logs(settings.log_level)
    if parent := multiprocessing.parent_process():

        def stop_with_parent() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=stop_with_parent, daemon=True).start()
