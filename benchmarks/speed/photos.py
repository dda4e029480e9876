"""From a photo's bytes to names, beside two dlib pipelines."""

import io
from contextlib import closing
from statistics import mean, median

import numpy as np
from PIL import Image
from volterrafaces.server.services.recognition.identification import identify

from benchmarks.answers import Site, central
from benchmarks.speed.measuring import at_least, duration, each, error
from scripts.harness.api_client import ok
from scripts.harness.networks import network_files
from scripts.harness.people import photos, shuffled, split
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces.server.config import Settings
from volterrafaces.server.runtime import build_context

PEOPLE = 40
# Each size's probes, and how many of them `face_recognition` gets: it needs seconds for a large photo.
SIZES = {(250, 250): (200, 200), (640, 480): (100, 100), (4000, 3000): (30, 3)}
PIPELINES = {"tuned_dlib": ("Tuned dlib", 2), "as_installed": ("`face_recognition`", 5)}


def _framed(data, size, rng):
    """The photo enlarged to fill the height, its edges drawn out to the sides, with a sensor's grain."""
    if size == (250, 250):
        return data
    width, height = size
    square = np.asarray(Image.open(io.BytesIO(data)).resize((height, height), Image.Resampling.BICUBIC))
    pixels = np.pad(square, ((0, 0), ((width - height) // 2,) * 2, (0, 0)), mode="edge")
    grain = rng.integers(-4, 5, (height, width, 1), np.int16)
    buffer = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def _ours(ctx, collection, images):
    replies, seconds = each(lambda image: identify(ctx, collection.name, image).answer, images)
    faces = [reply.model_dump()["faces"] for reply in replies]
    picked = [central(found, image) for found, image in zip(faces, images, strict=True)]
    return [
        (face and face["candidates"][0]["subject"], len(found))
        for face, found in zip(picked, faces, strict=True)
    ], seconds


def run(peers):
    people, rng = photos("lfw"), np.random.default_rng(2027)
    gallery, probes = split(people, shuffled(people, rng)[:PEOPLE], 5, rng)
    probes = shuffled(probes, rng)
    enrolled = [(image, name) for name, images in gallery.items() for image in images]
    for pipeline in PIPELINES:
        peers("enroll", pipeline, *zip(*enrolled, strict=True))
    rows, targets = [], []
    with temporary_service("sqlite") as service:
        default, hybrid = (Site(service.http, gallery).collection for _ in range(2))
        ok(hybrid.patch(engine="hybrid"))
        default.train()
        hybrid.train()
        ctx = build_context(Settings(database_url=service.url, models_dir=network_files()))
        with closing(ctx.db):
            for size, (count, few) in SIZES.items():
                truth, images = zip(
                    *[(name, _framed(image, size, rng)) for name, image in probes[:count]], strict=True
                )
                label = "x".join(map(str, size))
                sides = {"`volterra`": _ours(ctx, default, images), "`hybrid`": _ours(ctx, hybrid, images)}
                for pipeline, (name, target) in PIPELINES.items():
                    sides[name] = peers(
                        "identify", pipeline, images[: few if pipeline == "as_installed" else count]
                    )
                    ratio = median(sides[name][1]) / median(sides["`volterra`"][1])
                    targets.append(
                        at_least(f"A {label} photo, against {name.replace('Tuned', 'tuned')}", ratio, target)
                    )
                for name, (answers, seconds) in sides.items():
                    firsts, faces = zip(*answers, strict=True)
                    timing = duration(median(seconds)), duration(mean(seconds))
                    rows.append(
                        [
                            f"{label}, {name}",
                            *timing,
                            error(firsts, truth[: len(firsts)]),
                            f"{sum(faces)} in {len(faces)}",
                        ]
                    )
    return markdown_table(["", "Median", "Mean", "Error", "Faces found in photos"], rows), targets
