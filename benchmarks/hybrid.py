"""`hybrid`'s errors beside `volterra`'s and OpenCV's: python -m benchmarks.hybrid [SET ...]"""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.damage import DAMAGES, damaged
from benchmarks.peer import Peer
from scripts.harness.api_client import Collection, ok
from scripts.harness.found import detected
from scripts.harness.networks import network_files
from scripts.harness.people import crops, photos, scored_people, shuffled, split
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table, replace_section
from volterrafaces import Recognizer
from volterrafaces.engines.hybrid.chip import brightened
from volterrafaces.imaging.digest import digest_of
from volterrafaces.imaging.types import FaceImage

RESULTS = Path(__file__).parent / "results" / "hybrid.md"
# Each set's file of crops, or None for photos; the gallery's framing; and the splits for each number
# of faces enrolled a person.
SETS = {
    "lfw": (None, "photos", {1: 3, 5: 1}),
    "yale-b": ("YaleB_32x32.mat", "crops", {5: 3}),
    "yale-b-as-photos": ("YaleB_32x32.mat", "photos", {5: 3}),
    "pie": ("PIE_32x32_from_jpeg.mat", "crops", {5: 3}),
    "yale-a": ("Yale_64x64.mat", "crops", {2: 3, 5: 3}),
    "orl": ("orl", "crops", {2: 3, 5: 3}),
}
# An embedding takes far longer than a vote, so these are capped.
MOST_EACH, DAMAGED_EACH, HTTP_PROBES = 64, 3, 200
COLUMNS = ("OpenCV", "`volterra`, untrained", "`volterra`", "`hybrid`, untrained", "`hybrid`")
# The photos are JPEGs, and the crops PNGs.
JPEG = b"\xff\xd8"

peer = cache(Peer)


@cache
def peer_vector(image):
    """Zero for a photo with no face found. A crop of 32 px, or with none found, is placed by its size."""
    pixels = peer().decode(image)
    if image.startswith(JPEG):
        return np.zeros(128) if (face := peer().central_face(pixels)) is None else peer().embed(pixels, face)
    crop = brightened(FaceImage(pixels))
    height, width = crop.shape[:2]
    padded = cv2.copyMakeBorder(crop, *[width // 2] * 4, cv2.BORDER_REPLICATE)
    if width > 32 and (face := peer().central_face(padded)) is not None:
        return peer().embed(padded, face)
    scale = 0.68 * 112 / (width * height) ** 0.5
    placing = [[scale, 0, 55.5 - scale * (width - 1) / 2], [0, scale, 71.5 - scale * (height - 1) / 2]]
    return peer().embed_chip(
        cv2.warpAffine(crop, np.array(placing), (112, 112), borderMode=cv2.BORDER_REPLICATE)
    )


def peer_names(gallery, probes):
    means = np.array([sum(peer_vector(image) for image in images) for images in gallery.values()])
    means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-9
    vectors = (peer_vector(image) for _, image in probes)
    return [list(gallery)[(means @ vector).argmax()] if vector.any() else None for vector in vectors]


def enrolled(engine, gallery, framing):
    """As in `evaluate`, a face counts even if it is too dark for the service to enroll."""
    recognizer = Recognizer(engine, framing=framing, models_dir=network_files())
    for name, images in gallery.items():
        for image in images:
            for face in detected(image, framing):
                recognizer.store.add(name, face, digest_of(image))
    return recognizer


def first_names(recognizer, probes, framing):
    answers = recognizer.identify_all((detected(image, framing) for _, image in probes), top_k=1)
    return [faces[0].candidates[0].subject if faces else None for faces in answers]


def error(names, probes):
    return 100 * np.mean([name != truth for name, (truth, _) in zip(names, probes, strict=True)])


def compare(gallery, trials, framing):
    """Each trial's errors, in the order of `COLUMNS`, and the weight that the training selected."""
    errors = {trial: [error(peer_names(gallery, probes), probes)] for trial, probes in trials.items()}
    for engine in ("volterra", "hybrid"):
        recognizer = enrolled(engine, gallery, framing)
        for is_trained in (False, True):
            if is_trained:
                # A threshold changes no first candidate, so the training's calibration is left out.
                recognizer.store.fit()
            for trial, probes in trials.items():
                errors[trial].append(error(first_names(recognizer, probes, framing), probes))
    return errors, recognizer.store.model.weight


def through_http(gallery, probes, framing):
    """The service's error after a training, on the faces that it accepts."""
    with temporary_service("sqlite") as service:
        collection = Collection.create(service.http, engine=None, framing=framing)
        assert collection.state()["engine"] == "hybrid"
        for name, images in gallery.items():
            collection.enroll(name, *images, pick="central")
        collection.train()
        replies = [ok(collection.post("/identify", content=image))["faces"] for _, image in probes]

    def central(faces, image):
        wanted = detected(image, framing)
        return next((face for face in faces if wanted and face["box"] == vars(wanted[0].box)), None)

    faces = [central(reply, image) for reply, (_, image) in zip(replies, probes, strict=True)]
    return error([face and face["candidates"][0]["subject"] for face in faces], probes)


def measure(name, http):
    (file, framing, sizes), rng = SETS[name], np.random.default_rng(0)
    people = scored_people(crops(file)) if file else photos(name)
    people = {person: shuffled(images, rng)[:MOST_EACH] for person, images in people.items()}
    spoilable = {} if file else {person: images[:DAMAGED_EACH] for person, images in people.items()}
    spoilt = cache(lambda image, kind: damaged(peer(), image, kind))
    errors, counts, weights, notes = defaultdict(list), {}, defaultdict(list), []
    for each, splits in sizes.items():
        for _ in range(splits):
            gallery, probes = split(people, list(people), each, rng)
            trials = {f"{each} a person": probes}
            if few := [(person, image) for person, image in probes if image in spoilable.get(person, ())]:
                trials |= {
                    f"{each}, {kind}": [(who, spoilt(image, kind)) for who, image in few] for kind in DAMAGES
                }
            found, weight = compare(gallery, trials, framing)
            for trial in trials:
                errors[trial].append(found[trial])
                weights[trial].append(weight)
                counts[trial] = len(trials[trial])
        if http:
            some = shuffled(probes, rng)[:HTTP_PROBES]
            ours, theirs = (
                through_http(gallery, some, framing),
                error(peer_names(gallery, some), some),
            )
            notes.append(
                f"Through HTTP, {len(some)} probes at {each} a person: {ours:.1f}%, and OpenCV {theirs:.1f}%."
            )
    rows = [
        [
            trial,
            counts[trial],
            *(f"{e:.2f}" for e in np.mean(found, axis=0)),
            f"{np.median(weights[trial]):g}",
        ]
        for trial, found in errors.items()
    ]
    table = markdown_table([f"{len(people)} people, error %", "Probes", *COLUMNS, "SFace's weight"], rows)
    return "\n\n".join([table, *notes])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--http", action="store_true", help="check the last split through a real service")
    arguments = parser.parse_args()
    for name in arguments.sets or SETS:
        text = measure(name, arguments.http)
        print(name, text, sep="\n", flush=True)
        replace_section(RESULTS, name, text)


if __name__ == "__main__":
    main()
