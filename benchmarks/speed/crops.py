"""Training on 2,040 PIE crops and identifying one, beside OpenCV and dlib's ResNet."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import datetime
from statistics import median

import httpx
import numpy as np

from benchmarks.speed.measuring import at_least, at_most, duration, each, error, once
from scripts.harness.api_client import Collection, ok
from scripts.harness.people import crops, shuffled, split
from scripts.harness.servers import free_port, wait_for
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces.engines.base import TrainingSet
from volterrafaces.engines.registry import create_engine
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.imaging.store import decode_png
from volterrafaces.imaging.types import FaceImage
from volterrafaces.training.trainer import train

PROBES = 600


def pie():
    people, rng = crops("PIE_32x32_from_jpeg.mat"), np.random.default_rng(2027)
    gallery, probes = split(people, list(people), 30, rng)
    return gallery, shuffled(probes, rng)[:PROBES]


def job_seconds(job):
    return (
        datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["started_at"])
    ).total_seconds()


def _in_process(images, labels, probes):
    engine = create_engine("volterra", {}, "crops")

    def prepared(pixels):
        return engine.prepare([FaceImage(image) for image in pixels])

    data = TrainingSet(prepared(images), np.array(labels))
    trained = train(engine, data, 0.01)

    def fit():
        rows = prepared(images)
        return engine.refit(trained.model, TrainingSet(rows, data.subjects)).project(rows)

    gallery = Gallery(trained.model, trained.calibration)
    gallery.add(np.arange(len(images)), data.subjects, trained.model.project(data.prepared))
    answers = each(
        lambda probe: gallery.identify(prepared([probe]), 0.01, 5)[0].candidates[0].subject, probes
    )
    return median(once(fit)[1] for _ in range(3)), *answers


@contextmanager
def _bare_route():
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.speed.bare:app",
        f"--port={port}",
        "--log-level=error",
    ]
    with (
        subprocess.Popen(command) as process,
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


def _over_http(kind, gallery, uploads):
    with temporary_service(kind, train_threads=1) as service, _bare_route() as bare:
        collection = Collection.create(service.http)
        for name, images in gallery.items():
            collection.enroll(name, *images)
        job = job_seconds(collection.train())
        key = ok(service.http.post("/v1/keys", json={"role": "identify"}), 201)["key"]
        client = Collection(service.api.client(key), collection.name)
        answers, ours, floor = [], [], []
        # In turns, so that both meet the same noise.
        for batch in np.array_split(np.array(uploads, object), 6):
            replies, seconds = each(lambda image: ok(client.post("/identify", files={"file": image})), batch)
            answers += [int(reply["faces"][0]["candidates"][0]["subject"]) for reply in replies]
            ours += seconds
            floor += each(lambda image: ok(bare.post("/", files={"file": image})), batch)[1]
    return (job, answers, ours), median(floor)


def run(peers):
    gallery, probes = pie()
    labels = [int(name) for name, images in gallery.items() for _ in images]
    images = [decode_png(image) for images in gallery.values() for image in images]
    truth, uploads = [int(name) for name, _ in probes], [image for _, image in probes]
    pixels = [decode_png(image) for image in uploads]

    sides = {"Ours, in process": _in_process(images, labels, pixels)}
    sides["Ours, HTTP, SQLite"], bare = _over_http("sqlite", gallery, uploads)
    sides["Ours, HTTP, Postgres"], _ = _over_http("postgres", gallery, uploads)
    sides["OpenCV LBPH"] = peers("opencv", "LBPH", images, labels, pixels)
    sides["OpenCV Fisherfaces"] = peers("opencv", "Fisher", images, labels, pixels)
    sides["dlib ResNet"] = peers("resnet", images, labels, pixels)

    rows = [
        [name, duration(fit), duration(median(s)), error(a, truth)] for name, (fit, a, s) in sides.items()
    ]
    table = markdown_table(
        ["", "Training", "Identify", "Error"],
        [*rows, ["A bare FastAPI upload route", "", duration(bare), ""]],
    )
    ours, http, _, lbph, _, resnet = (median(seconds) for _, _, seconds in sides.values())
    fit, job, *_, embedding = (seconds for seconds, _, _ in sides.values())
    return table, [
        at_least("Identify a crop in process, against LBPH", lbph / ours, 20),
        at_least("The same, against the ResNet's embedding", resnet / ours, 10),
        at_least("Identify a crop over HTTP, against LBPH in process", lbph / http, 4),
        at_most("Its time over (the bare route + in process)", http / (bare + ours), 1.5),
        at_least("One fit of 2,040 faces, against embedding them", embedding / fit, 20),
        at_least("The whole training job, against embedding them", embedding / job, 2),
    ]
