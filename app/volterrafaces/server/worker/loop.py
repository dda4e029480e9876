"""The worker: it takes training jobs one at a time, and tidies up between them."""

import os
import signal
import time

import structlog

from volterrafaces.errors import UnavailableError
from volterrafaces.server.config import load_settings
from volterrafaces.server.runtime import build_context, set_up_process
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog import erasure
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.health import check_database
from volterrafaces.server.services.training import leases
from volterrafaces.server.services.training.leftovers import drop_next_leftovers
from volterrafaces.server.services.training.provisional import embed_next_faces
from volterrafaces.server.services.training.scheduling import queue_due_trainings
from volterrafaces.server.services.visits.log import erase_expired_visits
from volterrafaces.server.worker.attempt import Attempt

log = structlog.get_logger()

_POLL_SECONDS = 0.2
_CHORE_SECONDS = 1.0
_RETRY_SECONDS = 2.0
# SQLite's scrub reads the whole file, so it gets only this share of the time.
_SCRUB_TIME_SHARE = 0.25


class Worker:
    def __init__(self, ctx: Context) -> None:
        # A plain flag: a signal handler that takes an Event's lock can deadlock with the wait it interrupts.
        self._stopping = False
        self._ctx = ctx
        self._next_chores = 0.0
        self._next_scrub = 0.0

    def stop(self) -> None:
        self._stopping = True

    def run(self) -> None:
        while not self._stopping:
            try:
                pause = 0 if self._step() else _POLL_SECONDS
            except UnavailableError as error:
                log.warning("worker waiting", code=error.code)
                pause = _RETRY_SECONDS
            except Exception:
                log.exception("worker error")
                pause = _RETRY_SECONDS
            time.sleep(pause)

    def _step(self) -> bool:
        if time.monotonic() >= self._next_chores:
            check_database(self._ctx)
            self._next_chores = time.monotonic() + _CHORE_SECONDS
            queue_due_trainings(self._ctx)
            audit.prune(self._ctx)
            erase_expired_visits(self._ctx)
        if drop_next_leftovers(self._ctx):
            self._ctx.db.let_others_write()
            return True
        if lease := leases.claim(self._ctx):
            Attempt(self._ctx, lease, lambda: self._stopping).run()
        self._scrub()
        if embed_next_faces(self._ctx):
            self._ctx.db.let_others_write()
            return True
        return lease is not None

    def _scrub(self) -> None:
        started = time.monotonic()
        if started < self._next_scrub:
            return
        try:
            erasure.scrub(self._ctx)
        finally:
            self._next_scrub = started + (time.monotonic() - started) / _SCRUB_TIME_SHARE


def run_worker() -> None:
    """Work until SIGTERM or SIGINT. A training under way is handed back for the next worker."""
    settings = load_settings()
    worker = Worker(build_context(settings))
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: worker.stop())
    set_up_process(settings)
    # Requests come before training when both want the processor.
    os.nice(10)
    log.info("worker started")
    worker.run()
