"""One attempt at a training job, under a heartbeat."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

import structlog

from volterrafaces.errors import ProductError, UnavailableError
from volterrafaces.server.db.database import DatabaseError
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training import leases
from volterrafaces.server.services.training.leases import Lease, LeaseLostError
from volterrafaces.server.services.training.training_run import run_training

log = structlog.get_logger()

_BEAT_SECONDS = 0.5


class _StoppingError(Exception):
    """The worker was told to stop."""


class Attempt:
    def __init__(self, ctx: Context, lease: Lease, stopping: Callable[[], bool]) -> None:
        self._ctx = ctx
        self._lease = lease
        self._stopping = stopping
        self._progress = 0.0
        self._lost = False
        self._over = Event()

    def run(self) -> None:
        heart = Thread(target=self._beat, daemon=True)
        heart.start()
        started = time.monotonic()
        try:
            outcome = self._train()
        except LeaseLostError:
            outcome = "abandoned"
        finally:
            self._over.set()
            heart.join()
        if outcome == "interrupted":
            leases.release(self._ctx, self._lease)
        log.info("training", id=self._lease.id, outcome=outcome, seconds=round(time.monotonic() - started, 2))

    def _train(self) -> str:
        if self._lease.crashes >= leases.MAX_CRASHES:
            return self._fail(
                f"The worker died {self._lease.crashes} times on this training. It may lack memory."
            )
        try:
            run_training(self._ctx, self._lease, self._report)
        except _StoppingError:
            return "interrupted"
        except LeaseLostError:
            raise
        except DatabaseError as error:
            leases.postpone(self._ctx, self._lease, error.detail)
            return "postponed"
        except ProductError as error:
            return self._fail(error.detail)
        except Exception as error:
            log.exception("training crashed", id=self._lease.id)
            return self._fail(f"An internal error ({type(error).__name__}). The worker's log has the trace.")
        return "succeeded"

    def _fail(self, cause: str) -> str:
        leases.fail(self._ctx, self._lease, cause)
        return "failed"

    def _report(self, share: float) -> None:
        if self._lost:
            raise LeaseLostError
        if self._stopping():
            raise _StoppingError
        self._progress = max(self._progress, round(float(share), 3))

    def _beat(self) -> None:
        while not self._lost and not self._over.wait(_BEAT_SECONDS):
            with suppress(UnavailableError):
                self._lost = not leases.renew(self._ctx, self._lease, self._progress)
