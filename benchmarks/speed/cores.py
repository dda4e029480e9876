"""One process and one `hybrid` collection under many clients, on one core and on two."""

import os
import re
import selectors
import socket
import time
from contextlib import contextmanager
from itertools import cycle
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.speed.lfw import framed, members
from benchmarks.speed.measuring import times
from scripts.harness.api_client import Collection
from scripts.harness.networks import network_files
from scripts.harness.servers import ADMIN_KEY, Server
from scripts.harness.tables import markdown_table

PEOPLE, SECONDS, ROUNDS, CLIENTS = 100, 3, 3, 8


def _throughput(server, path, images):
    """Replies a second. The clients share the cores, so they send ready-made bytes and parse no reply."""
    head = f"POST {path}/identify HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
    requests = cycle([f"{head}Content-Length: {len(image)}\r\n\r\n".encode() + image for image in images])
    replies, start = 0, time.perf_counter()
    with selectors.DefaultSelector() as selector:
        for _ in range(CLIENTS):
            connection = socket.create_connection(("127.0.0.1", server.port))
            selector.register(connection, selectors.EVENT_READ, bytearray())
            connection.sendall(next(requests))
        while selector.get_map():
            for key, _ in selector.select():
                key.data.extend(key.fileobj.recv(65536))
                if _is_whole(key.data):
                    key.data.clear()
                    replies += 1
                    if time.perf_counter() - start < SECONDS:
                        key.fileobj.sendall(next(requests))
                    else:
                        selector.unregister(key.fileobj).fileobj.close()
    return replies / (time.perf_counter() - start)


def _is_whole(reply):
    assert reply.startswith(b"HTTP/1.1 200"), reply
    head, _, body = reply.partition(b"\r\n\r\n")
    return body and len(body) == int(re.search(rb"content-length: (\d+)", head)[1])


@contextmanager
def _confined(folder, cores):
    """From its start, since OpenVINO puts back the cores that a process had when it was loaded."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    with Server(folder, "--no-trainer", models_dir=network_files()) as server:
        os.sched_setaffinity(0, allowed)
        yield server


def run():
    gallery, probes = members(PEOPLE)
    images = [framed(image, 640, 480) for _, image in probes[:40]]
    with TemporaryDirectory() as folder, _confined(folder, 1) as one, _confined(folder, 2) as two:
        collection = Collection.create(two.http, engine="hybrid", framing="photos")
        for name, image in gallery.items():
            collection.enroll(name, image, pick="central")
        # The first round is the warm-up.
        rounds = [
            [_throughput(each, collection.path, images) for each in (one, two)] for _ in range(1 + ROUNDS)
        ]
    rates = dict(enumerate(zip(*rounds[1:], strict=True), 1))
    rows = [[count, f"{mean(each):.0f}", times(mean(each) / mean(rates[1]))] for count, each in rates.items()]
    return markdown_table(["Cores", "640x480 photos a second", "Speed"], rows)
