"""Prometheus metrics. Labels hold route templates and codes, never a name."""

import os
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from volterrafaces.errors import UnavailableError
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.health import totals

REQUESTS = Counter("volterra_requests", "Requests answered.", ["method", "route", "status"])
LATENCY = Histogram(
    "volterra_request_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
DECISIONS = Counter("volterra_decisions", "Faces identified, by decision.", ["decision"])


class _StoredState(Collector):
    """Read from the database, so that it covers the workers and every replica."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def collect(self) -> Iterator[Metric]:
        counts = {}
        with suppress(UnavailableError):
            counts = totals(self._ctx)
        yield GaugeMetricFamily("volterra_database_up", "Whether the database answers.", bool(counts))
        yield GaugeMetricFamily(
            "volterra_cache_bytes", "Models and galleries in this process.", self._ctx.cache.nbytes
        )
        for name, count in counts.items():
            yield GaugeMetricFamily(f"volterra_{name}", f"The number of {name.replace('_', ' ')}.", count)


def exposition(ctx: Context) -> bytes:
    registry = CollectorRegistry()
    registry.register(_StoredState(ctx))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REGISTRY)
    return generate_latest(registry)
