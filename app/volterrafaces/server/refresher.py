"""The thread that loads the galleries at start, keeps them current, and erases what has expired."""

from threading import Event, Thread

import structlog

from volterrafaces.errors import UnavailableError
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.health import warm_up
from volterrafaces.server.services.visits.log import erase_expired_visits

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
                # The worker does this too, but not while it trains.
                erase_expired_visits(self._ctx)
            except UnavailableError as error:
                log.warning("refresh waiting", code=error.code)
            except Exception:
                log.exception("refresh error")
            self._stopping.wait(_EVERY_SECONDS)
