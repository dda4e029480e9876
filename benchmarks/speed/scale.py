"""Training, identifying, enrolling and deleting at 1,000, 10,000 and 100,000 faces."""

from contextlib import closing
from itertools import pairwise
from statistics import mean, median

import numpy as np

from benchmarks.speed.crops import job_seconds
from benchmarks.speed.measuring import at_most, duration, once, typical
from benchmarks.speed.synthetic import FACES_EACH, Crowd
from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import Server
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces.imaging.store import decode_png
from volterrafaces.imaging.types import FaceImage
from volterrafaces.server.config import Settings
from volterrafaces.server.db.state import read_state
from volterrafaces.server.runtime import build_context

SIZES = (1_000, 10_000, 100_000)
PROBES, CHANGES = 400, 40


def peak_gigabytes(process):
    return process.peak_bytes / 2**30


def _in_process(url, name, probes):
    """The time of one identify, and how often its first candidate is that of a vote on everyone."""
    ctx = build_context(Settings(database_url=url))
    state = read_state(ctx.db, name)
    live = ctx.replica.live(state, "crops")
    faces = [FaceImage(decode_png(probe)) for probe in probes]
    with closing(ctx.db), live.gallery(state) as gallery:

        def first(face):
            return gallery.identify(live.model.engine.prepare([face]), 0.01, 5)[0].candidates[0].subject

        seconds = typical(first, faces)
        everyone = gallery.exhaustive(live.model.engine.prepare(faces))
        return seconds, mean(first(face) == best for face, best in zip(faces, everyone.tolist(), strict=True))


def _changes(crowd, writer, reader):
    """The medians of: enroll one face, identify on each replica, delete it, identify on each replica."""
    rounds = []
    for person in range(CHANGES):
        image = crowd.probe(person, 1)
        (face,), enrolling = once(writer.enroll, f"p{person}", image)
        seen = [once(replica.identify, image)[1] for replica in (writer, reader)]
        deleting = once(lambda id: ok(writer.delete(f"/faces/{id}"), 204), face["id"])[1]
        rounds.append(
            [enrolling, *seen, deleting, *(once(replica.identify, image)[1] for replica in (writer, reader))]
        )
    names = ["Enroll one face", "Identify after it", "The same on a second replica"]
    names += ["Delete one face", "Identify after that", "That on a second replica"]
    return dict(zip(names, map(median, zip(*rounds, strict=True)), strict=True))


def _measure(crowd, faces):
    people = np.random.default_rng(0).integers(faces // FACES_EACH, size=PROBES)
    probes = [crowd.probe(person) for person in people]
    with temporary_service("sqlite", train_threads=1) as service:
        collection = Collection.create(service.http)
        crowd.fill(service.url, collection.name, faces)
        seconds = {"Training job": job_seconds(collection.train(3600))}
        worker = peak_gigabytes(service.worker)
        # The trainings that the deletions queue would share the machine with what is measured.
        service.worker.kill()
        seconds["Identify in process"], agreement = _in_process(service.url, collection.name, probes)
        seconds["Identify over HTTP"] = typical(collection.identify, probes)
        second = Server(service.api.folder, "--no-trainer")
        seconds["Start until ready"] = once(second.start)[1]
        try:
            seconds |= _changes(crowd, collection, Collection(second.http, collection.name))
            seconds["List 100 people"] = typical(lambda _: ok(collection.get("/subjects")), range(20))
            seconds["Search people"] = typical(
                lambda n: ok(collection.get("/subjects", search=f"p19{n}")), range(20)
            )
        finally:
            second.kill()
        return seconds, {"worker": worker, "api": peak_gigabytes(service.api), "agreement": agreement}


def run(peers):
    crowd = Crowd()
    seconds, facts = zip(*(_measure(crowd, faces) for faces in SIZES), strict=True)
    rows = [[name, *(duration(size[name]) for size in seconds)] for name in seconds[0]]
    rows += [
        ["Peak memory, worker", *(f"{size['worker']:.2f} GB" for size in facts)],
        ["Peak memory, API", *(f"{size['api']:.2f} GB" for size in facts)],
        ["Same first candidate as exhaustive voting", *(f"{size['agreement']:.2%}" for size in facts)],
    ]
    small, medium, large = seconds
    changes = list(small)[4:10]
    return markdown_table(["Faces", *(f"{faces:,}" for faces in SIZES)], rows), [
        at_most(
            "Training, the worse tenfold step",
            max(b["Training job"] / a["Training job"] for a, b in pairwise(seconds)),
            12,
        ),
        at_most("Training's memory at 100,000", facts[-1]["worker"], 2, " GB"),
        at_most(
            "Identify in process, 100,000 over 10,000",
            large["Identify in process"] / medium["Identify in process"],
            3,
        ),
        at_most("First candidates unlike exhaustive voting's", 100 - 100 * facts[-1]["agreement"], 0.5, "%"),
        at_most("The API's memory at 100,000", facts[-1]["api"], 1, " GB"),
        at_most(
            "Enroll, delete or the next identify, 100,000 over 1,000, the worst",
            max(large[n] / small[n] for n in changes),
            2,
        ),
    ]
