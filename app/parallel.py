"""The `map` that training hands to the numerical core: local threads, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from app.core.types import Map
from app.errors import UnavailableError


def _windowed(
    executor: Executor, window: int, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """`Executor.map`, but it takes only `window` items ahead, so that a stream stays a stream."""
    running: deque[Future[Any]] = deque()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            if len(running) >= window:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


@contextmanager
def _cluster_map(scheduler: str) -> Iterator[Map]:
    try:
        from distributed import Client
    except ImportError:
        raise UnavailableError(
            "dask_missing", "VOLTERRA_DASK_SCHEDULER is set, but the package's `dask` extra is not installed."
        ) from None
    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except OSError:
        raise UnavailableError("dask_unreachable", "The Dask scheduler does not answer.") from None
    # Closing the client releases every task, and with them the faces.
    with client:
        yield partial(_windowed, client.get_executor(pure=False), 2 * max(1, sum(client.nthreads().values())))


@contextmanager
def parallel_map(threads: int, scheduler: str | None = None) -> Iterator[Map]:
    if scheduler:
        with _cluster_map(scheduler) as cluster:
            yield cluster
    elif threads == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads) as executor:
            yield partial(_windowed, executor, threads + 1)
