"""Throughput with one and two workers, and identify while a training runs."""

import re
import selectors
import socket
import time
from itertools import cycle
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.crops import pie
from benchmarks.speed.measuring import at_least, at_most, duration, each, once
from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import ADMIN_KEY, Server
from scripts.harness.service import running_training
from scripts.harness.tables import markdown_table

SECONDS, CONNECTIONS = 6, 16


def _throughput(server, path, images):
    """Replies a second, and the share of a core that the generator took.

    Requests are bytes made beforehand and replies are not parsed, which keeps that share small.
    """
    head = (
        f"POST {path}/identify HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: "
    )
    requests = cycle([f"{head}{len(image)}\r\n\r\n".encode() + image for image in images])
    with selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            connection = socket.create_connection(("127.0.0.1", server.port))
            selector.register(connection, selectors.EVENT_READ, bytearray())
            connection.sendall(next(requests))
        replies, start, busy = 0, time.perf_counter(), time.process_time()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            for key, _ in selector.select(1):
                key.data.extend(key.fileobj.recv(65536))
                head_end = key.data.find(b"\r\n\r\n") + 4
                if head_end > 4 and len(key.data) == head_end + int(
                    re.search(rb"content-length: (\d+)", key.data)[1]
                ):
                    assert key.data.startswith(b"HTTP/1.1 200")
                    key.data.clear()
                    replies += 1
                    key.fileobj.sendall(next(requests))
        for key in selector.get_map().values():
            key.fileobj.close()
    return replies / elapsed, (time.process_time() - busy) / elapsed


def _while_training(collection, images):
    seconds = []
    while len(seconds) < 3000:
        job = running_training(collection)
        while ok(collection.get(f"/trainings/{job['id']}"))["status"] == "running":
            seconds += [once(collection.identify, image)[1] for image in images[:50]]
    return seconds


def run(peers):
    gallery, probes = pie()
    images = [image for _, image in probes]
    with TemporaryDirectory() as folder:
        with Server(folder) as server:
            collection = Collection.create(server.http)
            for name, shots in gallery.items():
                collection.enroll(name, *shots)
            collection.train()
            idle = np.percentile(each(collection.identify, images * 5)[1], [50, 99])
            busy = np.percentile(_while_training(collection, images), [50, 99])
        rates = []
        for workers in (1, 2):
            with Server(folder, "--workers", workers, "--no-trainer") as server:
                # The first run is the warm-up.
                rates.append([_throughput(server, collection.path, images) for _ in range(2)][1])
    rows = [
        [
            f"Identify with `--workers {workers}`",
            f"{rate:,.0f} a second; the generator took {share:.0%} of a core",
        ]
        for workers, (rate, share) in enumerate(rates, 1)
    ]
    rows += [
        [f"Identify {state}", f"median {duration(p50)}, p99 {duration(p99)}"]
        for state, (p50, p99) in {"when idle": idle, "while a training runs": busy}.items()
    ]
    return markdown_table(["", "Result"], rows), [
        at_least("Throughput, two workers over one", rates[1][0] / rates[0][0], 1.8),
        at_most("Identify's p99 while training, over idle", busy[1] / idle[1], 3),
    ]
