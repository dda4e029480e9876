"""The `map` that training hands to the numerical core: local threads, or a Dask cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from volterrafaces.core.types import Map
from volterrafaces.errors import UnavailableError

# Called between pieces of work and while waiting for one. It raises to stop the work.
Check = Callable[[], None]

_CHECK_SECONDS = 0.5
_CLUSTER_PATIENCE_SECONDS = 30


def _in_turn(check: Check, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        check()
        yield function(item)


def _result(future: Future[Any], check: Check) -> Any:
    check()
    while not future.cancelled() and not wait([future], _CHECK_SECONDS).done:
        check()
    return future.result()


def _windowed(
    executor: Executor, window: int, check: Check, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """`Executor.map`, but it takes only `window` items ahead, so that a stream stays a stream."""
    running: deque[Future[Any]] = deque()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            if len(running) >= window:
                yield _result(running.popleft(), check)
        while running:
            yield _result(running.popleft(), check)
    finally:
        for future in running:
            future.cancel()


def _unreachable() -> UnavailableError:
    return UnavailableError("dask_unreachable", "The Dask scheduler does not answer.")


def _watching(client: Any, check: Check) -> Check:
    """A cluster with no workers takes tasks and never runs them, which would hold up every collection."""
    last_staffed = time.monotonic()

    def watch() -> None:
        nonlocal last_staffed
        check()
        if client.status != "running":
            raise _unreachable()
        idle = time.monotonic() - last_staffed
        if idle > _CHECK_SECONDS and client.nthreads():
            last_staffed = time.monotonic()
        elif idle > _CLUSTER_PATIENCE_SECONDS:
            raise UnavailableError("dask_no_workers", "The Dask cluster has no workers.")

    return watch


@contextmanager
def _cluster_map(scheduler: str, check: Check) -> Iterator[Map]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UnavailableError(
            "dask_missing", "VOLTERRA_DASK_SCHEDULER is set, but the package's `dask` extra is not installed."
        ) from None
    try:
        # Closing the client releases every task, and with them the faces.
        with Client(scheduler, set_as_default=False, timeout=10) as client:
            window = 2 * max(1, sum(client.nthreads().values()))
            yield partial(_windowed, client.get_executor(pure=False), window, _watching(client, check))
    except KilledWorker:
        raise UnavailableError(
            "dask_workers_died", "Dask's workers keep dying. They may lack memory."
        ) from None
    except (OSError, CancelledError):
        raise _unreachable() from None


@contextmanager
def parallel_map(threads: int, scheduler: str | None = None, check: Check = lambda: None) -> Iterator[Map]:
    if scheduler:
        with _cluster_map(scheduler, check) as cluster:
            yield cluster
    elif threads == 1:
        yield partial(_in_turn, check)
    else:
        with ThreadPoolExecutor(threads) as executor:
            yield partial(_windowed, executor, threads + 1, check)
