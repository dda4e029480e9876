"""The thread that loads the galleries at start, and keeps them current between requests."""

from threading import Event, Thread

import structlog

from volterrafaces.errors import UnavailableError
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.health import warm_up

log = structlog.get_logger()

_EVERY_SECONDS = 2


class Refresher:
    def __init__(self, ctx: Context) -> None:
        self.loaded = Event()
        self._ctx = ctx
        self._stopping = Event()

    def start(self) -> None:
        Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        warm_up(self._ctx)
        while not self._stopping.is_set():
            try:
                self._ctx.cache.refresh(fill=not self.loaded.is_set())
                self.loaded.set()
            except UnavailableError as error:
                log.warning("refresh waiting", code=error.code)
            except Exception:
                log.exception("refresh error")
            self._stopping.wait(_EVERY_SECONDS)
