"""Faces found, false faces, and what enrolls: `python -m benchmarks.detection [TABLE...]`.

It writes benchmarks/results/detection.md. Constants were chosen on the even scenes, so the odd ones count.
"""

import io
import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.peer import Peer
from scripts.harness.data import SHARED_DATA, encode
from scripts.harness.networks import network_files
from scripts.harness.people import crops, images_of, photos, scored_people, split
from scripts.harness.tables import markdown_table, replace_section
from volterrafaces import Recognizer
from volterrafaces.detection.choice import Search, is_same_face
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import Box

RESULTS = Path(__file__).with_name("results") / "detection.md"
WIDER = SHARED_DATA / "scenes" / "wider"


def wider_photos():
    for name, labels in sorted(json.loads((WIDER / "boxes.json").read_text()).items()):
        image = Image.open(WIDER / name).convert("RGB").resize(labels["size"], Image.Resampling.BICUBIC)
        yield encode(np.asarray(image), "JPEG", quality=95), labels


def is_on(box, label):
    """The labels take in the forehead and our squares do not, so the overlap asked for is modest."""
    shared = box.overlap(label)
    return shared > 0.25 * (box.area + label.area - shared)


def wider_cells(find, scenes):
    found, false = [], 0
    for data, labels in scenes:
        boxes, faces = find(data), [Box(*box) for box in labels["boxes"]]
        large = [face for face in faces if min(face.width, face.height) >= 40]
        found += [any(is_on(box, face) for box in boxes) for face in large]
        faces += [Box(*box) for box in labels["ignore"]]
        false += sum(not any(is_on(box, face) for face in faces) for box in boxes)
    return [f"{np.mean(found):.1%} of {len(found)}", round(100 * false / len(scenes))]


def enrolled(recognizer, data):
    try:
        return recognizer.enrollable(data, Search())
    except InvalidError:
        return None


def scenes_table(recognizers):
    peer, scenes = Peer(), list(wider_photos())
    faceless = {path.name: path.read_bytes() for path in sorted(WIDER.with_name("faceless").glob("*.jpg"))}
    finders = {
        name: lambda data, it=it: [face.box for face in it.detect(data)] for name, it in recognizers.items()
    } | {"OpenCV's YuNet": lambda data: [Box(*face[:4]) for face in peer.detect(peer.decode(data))]}
    rows = []
    for name, find in finders.items():
        seen = [file for file, data in faceless.items() if find(data)]
        taken = [file for file in seen if name in recognizers and enrolled(recognizers[name], faceless[file])]
        halves = [*wider_cells(find, scenes[1::2]), *wider_cells(find, scenes[::2])]
        rows.append([name, *halves, ", ".join(seen) or "none", ", ".join(taken) or "none"])
    header = ["Found", "False in 100 photos", "Found, tuning half", "False there", "Faceless, with a face"]
    return markdown_table(["Detector", *header, "Enrolled"], rows)


def enrollment_table(builtin, yunet):
    rows = []
    for name in ("lfw", "yale"):
        people = photos(name)
        lone = [
            (data, found[0]) for data in images_of(people, people) if len(found := builtin.detect(data)) == 1
        ]
        pairs = [(before, enrolled(yunet, data)) for data, before in lone]
        same = [is_same_face(before.box, after.box) for before, after in pairs if after]
        rows.append([name, len(lone), f"{sum(same) / len(lone):.1%}", same.count(False)])
    return markdown_table(["Photos", "With one face", "Enrolled, same face", "Another face"], rows)


def shrunk(path):
    image, buffer = Image.open(path).convert("RGB"), io.BytesIO()
    image.thumbnail((128, 128))
    image.save(buffer, "PNG")
    return buffer.getvalue()


def small_images_table(recognizers):
    sets = {}
    for name in ("YaleB_32x32.mat", "PIE_32x32_from_jpeg.mat", "Yale_64x64.mat", "orl"):
        people = scored_people(crops(name))
        sets[name] = images_of(people, people)
    sets["Strangers at 128 px"] = [
        shrunk(p) for p in sorted(SHARED_DATA.glob("photos/lfw-strangers/*"))[:200]
    ]
    sets["Faceless at 128 px"] = [shrunk(p) for p in sorted(SHARED_DATA.glob("scenes/faceless/*.jpg"))[1::2]]
    rows = []
    for name, images in sets.items():
        rows.append([name, len(images)])
        for recognizer in recognizers.values():
            faces = [found[0].image for image in images if (found := recognizer.detect(image))]
            whole = sum(face.alignment is None for face in faces)
            rows[-1].append(f"{whole} / {len(faces) - whole} / {len(images) - len(faces)}")
    return markdown_table(["Images", "Count", *recognizers], rows)


def crop_errors_table(folders):
    rows = []
    for name in ("YaleB_32x32.mat", "orl"):
        people = scored_people(crops(name))
        gallery, probes = split(people, people, 5, np.random.default_rng(0))
        rows.append([name, len(probes)])
        for folder in folders.values():
            recognizer = Recognizer(models_dir=folder)
            for person, images in gallery.items():
                for image in images:
                    with suppress(InvalidError):
                        recognizer.enroll(person, image)
            recognizer.train()
            answers = recognizer.identify_all(image for _, image in probes)
            firsts = [
                faces[0].candidates[0].subject if faces and faces[0].candidates else None for faces in answers
            ]
            rows[-1].append(
                f"{np.mean([first != person for first, (person, _) in zip(firsts, probes, strict=True)]):.2%}"
            )
    return markdown_table(["Crops", "Probes", "Without the networks", "With"], rows)


def main():
    with TemporaryDirectory() as empty:
        folders = {"Built-in": empty, "YuNet": network_files()}
        recognizers = {name: Recognizer("volterra", models_dir=folder) for name, folder in folders.items()}
        tables = {
            "scenes": lambda: scenes_table(recognizers),
            "enrollment": lambda: enrollment_table(*recognizers.values()),
            "small": lambda: small_images_table(recognizers),
            "crops": lambda: crop_errors_table(folders),
        }
        for section in sys.argv[1:] or tables:
            print(table := tables[section](), end="\n\n", flush=True)
            replace_section(RESULTS, section, table)


if __name__ == "__main__":
    main()
