"""Keeps a worker process alive beside the API."""

import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

import structlog

log = structlog.get_logger()

_GRACE_SECONDS = 8


def _work() -> None:
    # Imported here, so that a parent that only supervises stays small.
    from volterrafaces.server.worker.loop import run_worker

    run_worker()


def _supervise(stopping: Event) -> None:
    process = None
    while not stopping.is_set():
        if process is None or not process.is_alive():
            if process is not None:
                log.warning("worker restarted", exit_code=process.exitcode)
            process = multiprocessing.get_context("spawn").Process(target=_work, name="worker")
            process.start()
        stopping.wait(1)
    if process is not None:
        process.terminate()
        process.join(_GRACE_SECONDS)
        process.kill()


@contextmanager
def supervised_worker() -> Iterator[None]:
    stopping = Event()
    supervisor = Thread(target=_supervise, args=(stopping,))
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
