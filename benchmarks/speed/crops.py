"""Identifying crops among 2,040 of PIE's: in the library beside Fisherfaces, and over HTTP."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks.speed.measuring import duration, error, in_turns, times
from scripts.harness.api_client import Collection, ok
from scripts.harness.people import crops, shuffled, split
from scripts.harness.servers import free_port, wait_for
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces import Client, Recognizer
from volterrafaces.imaging.store import decode_png

BATCH, BATCHES = 64, 20


@contextmanager
def _fisherfaces(images, labels):
    """It trains meanwhile. The function that is given takes probes, and returns labels and CPU seconds."""
    command = [os.environ["PEERS_PYTHON"], "-P", Path(__file__).with_name("fisherfaces.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def send(message):
            pickle.dump(message, process.stdin)
            process.stdin.flush()

        send((images, labels))
        yield lambda probes: send(probes) or pickle.load(process.stdout)


@contextmanager
def _bare_route():
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.speed.bare:app", f"--port={port}"]
    with (
        subprocess.Popen([*command, "--log-level=error"]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
    ):

        def listening():
            with suppress(httpx.TransportError):
                return http.get("/")

        try:
            wait_for(listening)
            yield http
        finally:
            process.terminate()


def _firsts(answers):
    return [int(faces[0].candidates[0].subject) for faces in answers]


def _a_face(sides, batches, clock=time.perf_counter):
    """By side, all the results, and the seconds a face in the median batch."""
    timed = in_turns(sides, batches, 1, clock).items()
    return {name: ([*chain(*results)], median(seconds) / BATCH) for name, (results, seconds) in timed}


def _in_library(recognizer, fisherfaces, batches):
    peer_seconds = []

    def peer(batch):
        labels, seconds = fisherfaces(batch)
        peer_seconds.append(seconds / BATCH)
        return labels

    sides = {
        "Fisherfaces": peer,
        "Library, `identify_all`": lambda batch: _firsts(recognizer.identify_all(batch)),
        "Library, `identify`": lambda batch: _firsts(map(recognizer.identify, batch)),
    }
    timed = _a_face(sides, [[*map(decode_png, batch)] for batch in batches], time.process_time)
    return timed | {"Fisherfaces": (timed["Fisherfaces"][0], median(peer_seconds))}


def _over_http(service, name, batches):
    key = ok(service.http.post("/v1/keys", json={"role": "identify"}), 201)["key"]
    plain = Collection(service.api.client(key), name)
    with _bare_route() as bare, Client(service.api.url, key, name) as client:
        sides = {
            "bare": lambda batch: [ok(bare.post("/", files={"file": image})) for image in batch],
            "form": lambda batch: [ok(plain.post("/identify", files={"file": image})) for image in batch],
            "single": lambda batch: [*map(client.identify, batch)],
            "batch": lambda batch: [*client.identify_all(batch)],
        }
        (_, floor), (replies, form), (singly, single), (together, batch) = _a_face(sides, batches).values()
    assert singly == together, "a batch answers as single requests do"
    return floor, {
        "HTTP, a form with one crop": (
            [int(r["faces"][0]["candidates"][0]["subject"]) for r in replies],
            form,
        ),
        "HTTP, `Client.identify`": (_firsts(singly), single),
        "HTTP, `Client.identify_all`": (_firsts(together), batch),
    }


def run():
    people, rng = crops("PIE_32x32_from_jpeg.mat"), np.random.default_rng(2027)
    gallery, probes = split(people, list(people), 30, rng)
    truth, uploads = zip(
        *((int(name), png) for name, png in shuffled(probes, rng)[: BATCH * BATCHES]), strict=True
    )
    batches = [uploads[start : start + BATCH] for start in range(0, len(uploads), BATCH)]
    enrolled = [(decode_png(png), int(name)) for name, images in gallery.items() for png in images]
    with _fisherfaces(*zip(*enrolled, strict=True)) as fisherfaces, temporary_service("sqlite") as service:
        collection, recognizer = Collection.create(service.http), Recognizer("volterra", framing="crops")
        for name, images in gallery.items():
            collection.enroll(name, *images)
            for image in images:
                recognizer.enroll(name, image)
        collection.train()
        recognizer.train()
        sides = _in_library(recognizer, fisherfaces, batches)
        bare, over_http = _over_http(service, collection.name, batches)
    sides |= over_http
    peer, together, alone, form, single, batch = (seconds for _, seconds in sides.values())
    rows = [[name, duration(seconds), error(firsts, truth)] for name, (firsts, seconds) in sides.items()]
    table = markdown_table(
        ["", "A face", "Error"], [*rows, ["A bare FastAPI upload route", duration(bare), ""]]
    )
    return (
        f"{table}\n\n`identify_all` takes {times(together / peer)} the time of Fisherfaces. The form takes "
        f"{times(form / (bare + alone))} that of the bare route and `identify` together. A request of "
        f"{BATCH} crops is {times(single / batch)} as fast as {BATCH} requests, and every answer is the same."
    )
