"""The evaluation sets as image files by person, ready to upload."""

import numpy as np

from scripts.harness.data import SHARED_DATA
from volterrafaces.evaluation.data import load
from volterrafaces.imaging.store import encode_png


def crops(name):
    people = {}
    for sample in load(SHARED_DATA / "crops" / name).samples:
        people.setdefault(sample.person, []).append(encode_png(sample.face.pixels))
    return people


def photos(name):
    """A file outside any folder is a person of its own."""
    return {
        entry.stem: [file.read_bytes() for file in (sorted(entry.iterdir()) if entry.is_dir() else [entry])]
        for entry in sorted((SHARED_DATA / "photos" / name).iterdir())
    }


def tuning_people(people):
    """The fixed third of a crop set on which constants are chosen."""
    return {name: people[name] for name in sorted(people)[::3]}


def scored_people(people):
    return {name: images for name, images in people.items() if name not in tuning_people(people)}


def shuffled(items, rng):
    items = list(items)
    return [items[index] for index in rng.permutation(len(items))]


def split(people, names, each, rng):
    """A gallery of `each` random images a person, and the rest as (name, image) probes."""
    gallery, probes = {}, []
    for name, count in zip(names, np.broadcast_to(each, len(names)), strict=True):
        images = shuffled(people[name], rng)
        gallery[name] = images[:count]
        probes += [(name, image) for image in images[count:]]
    return gallery, probes


def images_of(people, names):
    return [image for name in names for image in people[name]]
