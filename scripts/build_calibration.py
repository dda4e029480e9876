"""Measure what impostors score under the starter models: python -m scripts.build_calibration

It writes gallery/calibrations.json and engines/priors/sface-flaws.npy. It reads `lfw-priors` and, for crops
and shared cameras, the fixed third of those sets' people that no benchmark scores. All that it writes is
averaged over many people.
"""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import typer

from scripts.harness.found import detected, faces_kept_in
from scripts.harness.networks import network_files
from scripts.harness.people import crops, photos, shuffled, tuning_people
from volterrafaces.core.tails import Tail, deviate, expected_deviate
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Enrolled
from volterrafaces.engines.hybrid.flaws import FLAWS_FILE, shared_flaw
from volterrafaces.engines.registry import create_engine
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.index import GalleryIndex
from volterrafaces.gallery.pairs import anonymous
from volterrafaces.gallery.ranking import rank
from volterrafaces.gallery.shipped import SHIPPED, SHIPPED_FILE
from volterrafaces.imaging import damage
from volterrafaces.training.held_out import measure_crowd, measure_pairs
from volterrafaces.training.trials import Trial

DAMAGES = (damage.blurred, damage.tiny, damage.noisy, damage.dark, damage.masked, damage.in_sunglasses)
SMALL_CROPS = ("YaleB_32x32.mat", "PIE_32x32_from_jpeg.mat")
CROPS = (*SMALL_CROPS, "Yale_64x64.mat", "orl")
MOST_EACH, MOST_SUBJECTS, TRIALS = 24, 40, 3000
# The share of pairs at which the bend of a tail is measured, and that at which flaws must no longer show.
RARE, FLAWED = 3e-5, 3e-4
# A patch's vote is a squared cosine, and a shared camera raises all of them. The network hardly sees one.
# Its rivals are weak mostly where a shared flaw was taken off, which must not be handed back as credit.
PARTS = {
    "patches": ("volterra", {}, {"power": 0.5, "follow": 1.0, "credit": 0.4}),
    "network": ("hybrid", {"weight": 1}, {"power": 1.0, "follow": 0.5, "credit": 0.0}),
}


def starter(part, framing):
    name, options, _ = PARTS[part]
    return create_engine(name, options, framing, network_files()).starter()


def faces_of(people, framing="photos"):
    """The faces, and a label for each."""
    rng = np.random.default_rng(0)
    found = [
        (face.image, label)
        for label, images in enumerate(people.values())
        for image in shuffled(images, rng)[:MOST_EACH]
        for face in detected(image, framing)
    ]
    return [face for face, _ in found], np.array([label for _, label in found])


def spoilt(faces, labels, how):
    """One face of each person, damaged by a random amount and found again."""
    firsts = np.unique(labels, return_index=True)[1]
    strengths = np.random.default_rng(0).random(len(firsts))
    images = (
        damage.damaged(faces[row], how, each).pixels for row, each in zip(firsts, strengths, strict=True)
    )
    return faces_of({number: [image] for number, image in enumerate(images)})


def vectors_of(model, faces):
    return model.project(model.engine.prepare(faces))


def impostors(scores, labels):
    return scores[labels[:, None] != labels]


def network_flaws(good, flawed):
    """Each flaw's mean embedding, apart from good faces', as long as it takes to hold their pairs' rate."""
    model = starter("network", "photos")
    good, *flawed = (
        (unit_length(model.embeddings(vectors_of(model, faces))), labels) for faces, labels in (good, *flawed)
    )
    usual, means = unit_length(good[0].mean(axis=0)), np.array([rows.mean(axis=0) for rows, _ in flawed])
    directions = unit_length(means - np.outer(means @ usual, usual))

    def cosines(rows, labels, flaws):
        return impostors(rows @ rows.T - shared_flaw(rows, rows, flaws), labels)

    level = np.quantile(cosines(*good, directions), 1 - FLAWED)

    def needed(direction, rows):
        lengths = np.arange(1, 2, 0.05)
        return next(
            each for each in lengths if np.mean(cosines(*rows, each * direction[None]) > level) <= FLAWED
        )

    rows = [needed(direction, rows) * direction for direction, rows in zip(directions, flawed, strict=True)]
    return np.round(rows, 3).astype(np.float32)


def measure_bend(evidence):
    """How much further the rarest pairs lie than the commoner ones would suggest."""
    bends = np.arange(0, 0.5, 0.002)
    rare, median = np.quantile(evidence, 1 - RARE), np.median(evidence)
    common = np.quantile(evidence, 0.99) - median
    ratios = [Tail(0, 1, bend).level(deviate(RARE)) / Tail(0, 1, bend).level(deviate(0.01)) for bend in bends]
    return float(np.interp((rare - median) / common, ratios, bends))


def measure_lift(model, calibration, vectors, labels):
    """How much higher the top of the impostors' evidence is with three photos of a person than with one."""
    rows = np.array(
        [own[:3] for label in np.unique(labels) if len(own := np.flatnonzero(labels == label)) > 2]
    )
    others = labels[:, None] != labels[rows[:, 0]]
    three = model.score(vectors, Enrolled.grouped(vectors[rows.ravel()], labels[rows.ravel()])).total[others]
    one = np.hstack([model.score(vectors, anonymous(vectors[column])).total[others] for column in rows.T])
    rise = np.quantile(calibration.evidence(three), 0.99) - np.quantile(calibration.evidence(one), 0.99)
    return float(rise / expected_deviate(3))


def stranger_trials(model, calibration, vectors, labels):
    """Strangers at random galleries of half the people, with one to five photos each."""
    rng, people, trials = np.random.default_rng(0), np.unique(labels), []
    while len(trials) < TRIALS:
        members = rng.permutation(people)[: min((len(people) + 1) // 2, MOST_SUBJECTS)]
        each = rng.integers(1, 6)
        rows = np.hstack([rng.permutation(np.flatnonzero(labels == member))[:each] for member in members])
        index = GalleryIndex(model)
        index.add(rows, labels[rows], vectors[rows])
        for row in rng.permutation(np.flatnonzero(~np.isin(labels, members)))[:100]:
            ranking = rank(model, vectors[row], index.shortlist(vectors[row]), calibration)[0]
            trials.append(Trial(row, row, labels[row], len(members), ranking))
    return trials


def measure(part, framing, faces, labels, bend=None):
    model, unknown = starter(part, framing), Tail(0, 1, 0)
    calibration = Calibration(lift=0, pairs=unknown, crowd=unknown, **PARTS[part][2])
    vectors = vectors_of(model, faces)
    evidence = impostors(calibration.evidence(model.score(vectors, anonymous(vectors)).total), labels)
    pairs = measure_pairs(measure_bend(evidence) if bend is None else bend, evidence)
    lift = measure_lift(model, calibration, vectors, labels)
    calibration = replace(calibration, lift=lift, pairs=pairs, crowd=pairs)
    trials = stranger_trials(model, calibration, vectors, labels)
    print(
        part,
        framing,
        len(faces),
        "faces:",
        found := rounded(replace(calibration, crowd=measure_crowd(calibration, trials))),
    )
    return found


def rounded(calibration):
    pairs, crowd = (
        Tail(*np.round(astuple(tail), 4).tolist()) for tail in (calibration.pairs, calibration.crowd)
    )
    return replace(calibration, lift=round(calibration.lift, 4), pairs=pairs, crowd=crowd)


def combined(measured):
    """Until a training shows otherwise, strangers may share the gallery's camera.

    So `pairs` is the highest. In a gallery the rivals tell much of that, and `crowd` is the mean.
    """
    pairs = max((each.pairs for each in measured), key=lambda tail: tail.level(deviate(0.01)))
    crowd = Tail(*np.mean([astuple(each.crowd) for each in measured], axis=0))
    lift = float(np.mean([each.lift for each in measured]))
    return rounded(replace(measured[0], lift=lift, pairs=pairs, crowd=crowd))


def build():
    priors, yale = faces_of(photos("lfw-priors")), faces_of(tuning_people(photos("yale")))
    cropped = {name: tuning_people(crops(name)) for name in CROPS}
    small = {(name, who): images for name in SMALL_CROPS for who, images in cropped[name].items()}
    flawed = [*(spoilt(*priors, how) for how in DAMAGES), faces_of(small, "crops")]
    np.save(FLAWS_FILE, network_flaws(priors, flawed))

    network, casual = measure("network", "photos", *priors), measure("patches", "photos", *priors)
    bend = casual.pairs.bend
    of_photos = combined([casual, camera := measure("patches", "photos", *yale, bend)])
    of_crops = combined(
        [measure("patches", "crops", *faces_of(each, "crops"), bend) for each in cropped.values()]
    )
    patches = {"photos": replace(of_photos, camera=camera.pairs), "crops": of_crops}
    shipped = {framing: {"patches": each, "network": network} for framing, each in patches.items()}
    SHIPPED_FILE.write_bytes(SHIPPED.dump_json(shipped, indent=2, exclude_none=True) + b"\n")


def main(cache: Path | None = None):
    with faces_kept_in(cache):
        build()


if __name__ == "__main__":
    typer.run(main)
