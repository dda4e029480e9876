"""Regenerate the hybrid engine's tables in docs/accuracy.md: python -m benchmarks.hybrid [--data DIR]"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import dlib
import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from scripts.harness.data import SHARED_DATA
from scripts.harness.service import network_files
from scripts.harness.tables import DOCS, markdown_table, replace_section
from volterrafaces.detection.faces import central_face
from volterrafaces.engines.hybrid.files import LANDMARKS
from volterrafaces.engines.hybrid.network import load_network
from volterrafaces.engines.registry import create_engine
from volterrafaces.evaluation.data import load
from volterrafaces.evaluation.protocol import Experiment, Protocol, Split
from volterrafaces.gallery.calibration import starter_calibration
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.imaging.resample import resize
from volterrafaces.imaging.types import FaceImage
from volterrafaces.training.trainer import train

SETS = {
    "LFW": "photos/lfw",
    "PIE (JPEG)": "crops/PIE_32x32_from_jpeg.mat",
    "Extended Yale B": "crops/YaleB_32x32.mat",
    "Yale A": "crops/Yale_64x64.mat",
    "ORL": "crops/orl",
}
EACH, SPLITS, RATE = 5, 5, 0.01
# An embedding takes far longer than a vote, so these are capped: images a person, and damaged images a set.
POOL, DAMAGED = 20, 300
# The strangers that each small gallery meets.
STRANGERS = 300
TOLERANCE = 0.6


def covered(face):
    """Flat grey over the lower 40% of the face, and all below it."""
    rows, columns = np.indices(face.pixels.shape[:2]) + 0.5
    a, b, x, y = face.alignment or (len(face.pixels), 0, 0, 0)
    pixels = face.pixels.copy()
    pixels[((columns - x + 1j * (rows - y)) / complex(a, b)).imag > 0.6] = 128
    return replace(face, pixels=pixels)


def shrunk(face):
    height, width = face.pixels.shape[:2]
    scale = 24 / (np.hypot(*face.alignment[:2]) if face.alignment else width)
    pixels = resize(face.pixels, round(width * scale), round(height * scale))
    scale = pixels.shape[1] / width
    return FaceImage(pixels, face.alignment and tuple(value * scale for value in face.alignment))


DAMAGES = {"Lower 40% covered": covered, "24 px wide": shrunk}


def cell(shares):
    return f"{100 * np.mean(shares):.2f} ± {100 * np.std(shares, ddof=1) / len(shares) ** 0.5:.2f}"


def pooled(data):
    seen, kept = Counter(), []
    for index in np.random.default_rng(0).permutation(len(data.samples)):
        sample = data.samples[index]
        seen[sample.person] += 1
        if seen[sample.person] <= POOL:
            kept.append(sample)
    return replace(data, samples=kept)


class Run:
    """One data set, prepared once. Its samples are in random order, so the first few are a fair draw."""

    def __init__(self, path):
        self.experiment = Experiment(pooled(load(path)), Protocol(SPLITS))
        self.engine = create_engine("hybrid", {}, self.experiment.framing, network_files())
        self.prepared, self.labels = self.experiment.prepared(self.engine), self.experiment.labels
        self.splits = list(self.experiment.splits(EACH))

    def training_sets(self):
        return [self.experiment.training_set(self.engine, split.gallery) for split in self.splits]

    def gallery(self, split, model, calibration=None):
        gallery = Gallery(model, calibration or starter_calibration(model))
        gallery.add(split.gallery, self.labels[split.gallery], model.project(self.prepared[split.gallery]))
        return gallery

    def sides(self, models):
        """For each kind of probe, the cells of the patches alone, the network alone, and both."""
        first = self.experiment.samples[:DAMAGED]
        kinds = {"As they are": self.prepared}
        for kind, damage in DAMAGES.items():
            kinds[kind] = np.stack([self.engine.prepare(damage(sample.face)) for sample in first])
        errors = defaultdict(list)
        for split, model in zip(self.splits, models, strict=True):
            for side, weight in enumerate((0.0, 1.0, model.weight)):
                gallery = self.gallery(split, replace(model, weight=weight))
                for kind, rows in kinds.items():
                    probes = split.probes[split.probes < len(rows)]
                    errors[kind, side].append(
                        np.mean(gallery.rank(rows[probes], 1)[0][:, 0] != self.labels[probes])
                    )
        return {kind: [cell(errors[kind, side]) for side in range(3)] for kind in kinds}


def open_set(run, split, trained, strangers):
    """The error, the share named and the share of strangers named. Without `trained`, the starter's."""
    model, calibration = (trained.model, trained.calibration) if trained else (run.engine.starter(), None)
    gallery = run.gallery(split, model, calibration)
    members, others = (
        [gallery.identify(row[None], RATE, 1)[0] for row in rows]
        for rows in (run.prepared[split.probes], strangers)
    )
    right = np.array([answer.candidates[0].subject for answer in members]) == run.labels[split.probes]
    named = [np.array([answer.decision == "match" for answer in each]) for each in (members, others)]
    return 1 - right.mean(), (right & named[0]).mean(), named[1].mean()


def few_people(run, count, strangers=None):
    """Cells for galleries of `count` random people. Without `strangers`, the set's other people serve."""
    rng, figures = np.random.default_rng(0), []
    for whole in run.splits * 2:
        chosen = np.isin(run.labels, rng.choice(np.unique(run.labels[whole.gallery]), count, replace=False))
        split = Split(whole.gallery[chosen[whole.gallery]], whole.probes[chosen[whole.probes]])
        others = run.prepared[~chosen] if strangers is None else rng.permutation(strangers)[:STRANGERS]
        trained = train(run.engine, run.experiment.training_set(run.engine, split.gallery), RATE)
        figures.append(
            [share for each in (None, trained) for share in open_set(run, split, each, others)[1:]]
        )
    return list(map(cell, zip(*figures, strict=True)))


def small_galleries(lfw, strangers, folder):
    yale = Run(folder / "photos/yale")
    rows = [[f"LFW, {count}", *few_people(lfw, count, strangers)] for count in (1, 5)]
    rows += [[f"Yale photos, {count}", *few_people(yale, count)] for count in (1, 5)]
    return markdown_table(
        ["People", "Named, untrained", "Strangers named", "Named, trained", "Strangers named"], rows
    )


def peer_embeddings(paths):
    """The steps of `face_recognition.face_encodings`, for the central face. NaN where it finds none."""
    detector = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(str(network_files() / LANDMARKS))
    resnet, embeddings = load_network(network_files()).resnet, np.full((len(paths), 128), np.nan)
    for row, path in enumerate(paths):
        image = dlib.load_rgb_image(str(path))
        middle = dlib.point(image.shape[1] // 2, image.shape[0] // 2)
        if boxes := detector(image, 1):
            box = min(boxes, key=lambda box: dlib.length(box.center() - middle))
            embeddings[row] = resnet(dlib.get_face_chip(image, landmarks(image, box)))
    return embeddings


def peer_open_set(run, embeddings, strangers, tolerance):
    """As `open_set`, for each split. No `tolerance` means the one that names 1% of these strangers."""
    found, strangers = ~np.isnan(embeddings[:, 0]), strangers[~np.isnan(strangers[:, 0])]
    for split in run.splits:
        gallery, probes = split.gallery[found[split.gallery]], split.probes[found[split.probes]]
        members, others = (
            cdist(embeddings[probes], embeddings[gallery]),
            cdist(strangers, embeddings[gallery]),
        )
        right = run.labels[gallery[members.argmin(axis=1)]] == run.labels[probes]
        limit = tolerance or np.quantile(others.min(axis=1), RATE)
        yield (
            1 - right.mean(),
            (right & (members.min(axis=1) <= limit)).mean(),
            (others.min(axis=1) <= limit).mean(),
        )


def prepared_photos(engine, paths):
    for path in paths:
        if face := central_face(path.read_bytes()):
            yield engine.prepare(face)


def against_the_peer(run, trained, strangers, theirs):
    methods = {
        "`hybrid`": [open_set(run, *each, strangers) for each in zip(run.splits, trained, strict=True)],
        "`hybrid`, before any training": [open_set(run, split, None, strangers) for split in run.splits],
        f"`face_recognition`, its tolerance of {TOLERANCE}": peer_open_set(run, *theirs, TOLERANCE),
        "`face_recognition`, tolerance set on these strangers": peer_open_set(run, *theirs, None),
    }
    rows = [[name, *map(cell, zip(*figures, strict=True))] for name, figures in methods.items()]
    return markdown_table(["LFW", "Error", "Named", "Strangers named"], rows)


def publish(name, text):
    print(text, flush=True)
    replace_section(DOCS / "accuracy.md", name, text)


def on_lfw(run, folder):
    """Publish the tables of decisions, and return each split's model."""
    paths = sorted((folder / "photos/lfw-strangers").rglob("*.jpg"))
    members = [folder / SETS["LFW"] / sample.source for sample in run.experiment.samples]
    strangers = np.stack(list(prepared_photos(run.engine, paths)))
    trained = [train(run.engine, data, RATE) for data in run.training_sets()]
    theirs = peer_embeddings(members), peer_embeddings(paths)
    publish("hybrid-lfw", against_the_peer(run, trained, strangers, theirs))
    publish("hybrid-small", small_galleries(run, strangers, folder))
    return [each.model for each in trained]


def measured(name, folder):
    """A set's row in the table of each kind of probe."""
    run = Run(folder / SETS[name])
    models = on_lfw(run, folder) if name == "LFW" else list(map(run.engine.fit, run.training_sets()))
    weight = f"{np.mean([model.weight for model in models]):.2f}"
    rows = {kind: [name, *cells, weight] for kind, cells in run.sides(models).items()}
    print(f"{time.process_time():5.0f} s  {rows}", file=sys.stderr)
    return rows


def side_tables(sets):
    header = ["Patches (`volterra`)", "Network alone", "`hybrid`", "Mean weight"]
    return "\n\n".join(markdown_table([kind, *header], [rows[kind] for rows in sets]) for kind in sets[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA, help="holds crops/ and photos/")
    folder = parser.parse_args().data
    publish("hybrid-sides", side_tables([measured(name, folder) for name in SETS]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
