"""How well and how fast unsorted faces are grouped: python -m benchmarks.grouping [accuracy] [scale]"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
from sqlalchemy import insert, select

from benchmarks.damage import damaged
from benchmarks.peer import Peer
from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl_photo
from scripts.harness.found import detected, faces_kept_in
from scripts.harness.networks import network_files
from scripts.harness.people import crops, photos, scored_people, shuffled
from scripts.harness.servers import Server
from scripts.harness.service import sql
from scripts.harness.tables import markdown_table, replace_section
from volterrafaces import ProductError, Recognizer
from volterrafaces.core.voting import unit_length
from volterrafaces.detection.choice import Search
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.store import decode_png, encode_png
from volterrafaces.server.db import tables
from volterrafaces.server.db.connect import open_database
from volterrafaces.sorting.grouping import Grouping

RESULTS = Path(__file__).parent / "results" / "grouping.md"
ENGINES = ("hybrid", "volterra")
SPLITS, PEOPLE, EACH, SINGLES = 3, 50, 10, 500
SIZES = (5000, 50_000)

peer = cache(Peer)


@cache
def recognizer(engine, framing):
    return Recognizer(engine, framing=framing, models_dir=network_files())


@cache
def signatures_of(image, framing):
    """The central face's, by engine. None if it is not found, or unfit to keep."""
    try:
        face = recognizer("hybrid", framing).enrollable(detected(image, framing), Search())
    except ProductError:
        return None
    return {engine: recognizer(engine, framing).signer.sign([face.image]) for engine in ENGINES}


def bcubed(people, labels):
    """Precision and recall, then the recall among people with several photos."""
    shared, groups, photos_of = Counter(zip(people, labels, strict=True)), Counter(labels), Counter(people)
    right, sizes, wanted = np.array(
        [
            (shared[who, label], groups[label], photos_of[who])
            for who, label in zip(people, labels, strict=True)
        ]
    ).T
    return np.mean(right / sizes), np.mean(right / wanted), np.mean((right / wanted)[wanted > 1])


def grouped(library, engine, framing):
    """A label for each (person, image). A photo whose face is not kept counts as a group of its own."""
    kept = [row for row, (_, image) in enumerate(library) if signatures_of(image, framing)]
    signatures = np.concatenate([signatures_of(library[row][1], framing)[engine] for row in kept])
    grouping, labels = Grouping(signatures, np.array(kept)), np.arange(len(library))
    list(grouping.place(np.arange(len(kept)), recognizer(engine, framing).signer.threshold(len(kept))))
    labels[kept] = grouping.labels
    return labels.tolist()


def spoilt(image, number):
    """In turn a face of 35 px at JPEG quality 60, and a blur of sigma 2 to 4 on a face of about 100 px."""
    if number % 2:
        return damaged(peer(), image, "35 px face")
    return cv2.imencode(".jpg", cv2.GaussianBlur(peer().decode(image), (0, 0), 2 + number // 2 % 3))[
        1
    ].tobytes()


def labelled(people, most=None):
    return [(name, image) for name, images in people.items() for image in images[:most]]


def libraries():
    """Each set's name, framing and splits."""
    rng, members, strangers = np.random.default_rng(0), photos("lfw"), labelled(photos("lfw-strangers"))
    names, sharp = shuffled(members, rng), []
    for split in range(SPLITS):
        theirs = labelled({name: members[name] for name in names[split * PEOPLE :][:PEOPLE]}, EACH)
        sharp.append(shuffled(theirs + shuffled(strangers, rng)[:SINGLES], rng))
    yield "LFW", "photos", sharp
    poor = [
        [(who, image if row % 10 else spoilt(image, row // 10)) for row, (who, image) in enumerate(library)]
        for library in sharp
    ]
    yield "LFW, a tenth blurred or tiny", "photos", poor
    yield "Yale, one camera", "photos", [labelled(scored_people(photos("yale")))]
    yield "ORL crops, one camera", "crops", [labelled(scored_people(crops("orl")))]
    harsh = {name: shuffled(images, rng) for name, images in scored_people(crops("YaleB_32x32.mat")).items()}
    yield "Extended Yale B crops, harsh light", "crops", [labelled(harsh, EACH)]


def accuracy():
    rows = []
    for name, framing, splits in libraries():
        for engine in ENGINES:
            scores = [bcubed([who for who, _ in each], grouped(each, engine, framing)) for each in splits]
            rows.append([name, f"`{engine}`", *(f"{figure:.3f}" for figure in np.mean(scores, axis=0))])
    return markdown_table(["Photos", "Engine", "Precision", "Recall", "Recall, several photos"], rows)


def seed(server, collection, count):
    """Copies of the one stored face, each with a made-up signature: half of them in tens, and half alone."""
    rng = np.random.default_rng(0)
    people = rng.permutation(np.r_[np.arange(count // 20).repeat(10), np.arange(count // 2, count)])
    vectors = unit_length(rng.normal(size=(count, 128))[people] + 0.7 * rng.normal(size=(count, 128)))
    signatures = np.pad(vectors, ((0, 0), (0, 1))).astype(np.float16)
    db = open_database(server.database_url)
    with db.write() as session:
        owner = session.scalar(select(tables.Collection.pk).filter_by(name=collection.name))
        face = session.scalars(select(tables.UnsortedFace).filter_by(collection_pk=owner)).one()
        same = {name: getattr(face, name) for name in ("collection_pk", "box", "signature_key")}
        rows = [same | {"sha256": f"{n:064}", "signature": row.tobytes()} for n, row in enumerate(signatures)]
        pks = session.scalars(insert(tables.UnsortedFace).returning(tables.UnsortedFace.pk), rows).all()
        png = encode_png(fit_within(decode_png(session.get(tables.UnsortedPixels, face.pk).png), 48))
        session.execute(insert(tables.UnsortedPixels), [{"face_pk": pk, "png": png} for pk in pks])
        for feature in session.scalars(select(tables.UnsortedFeature).filter_by(face_pk=face.pk)).all():
            kept = {"preparation": feature.preparation, "data": feature.data}
            session.execute(insert(tables.UnsortedFeature), [kept | {"face_pk": pk} for pk in pks])
    db.close()


def processor_seconds(server, work):
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    work()
    return sum(process.cpu_times()[:2]) - before


def list_groups(collection):
    while (response := collection.get("/groups")).status_code == 503:
        pass
    return ok(response)


def waits_while(collection, is_busy):
    """The times of identifications, with a rest after each, in milliseconds."""
    probe, waits = orl_photo((1, 9)), []
    while is_busy(waits):
        started = time.perf_counter()
        collection.identify(probe)
        waits.append(1000 * (time.perf_counter() - started))
        time.sleep(0.1)
    return f"{np.median(waits):.0f}; {max(waits):.0f}"


def costs(server, count):
    collection = Collection.create(server.http, engine="hybrid", framing="photos")
    for person in range(1, 21):
        collection.enroll(f"s{person}", orl_photo((person, 1)))

    def upload(shot):
        ok(collection.post("/unsorted", files={"file": orl_photo((30, shot))}), 201)

    upload(1)
    list_groups(collection)
    seed(server, collection, count)
    first = processor_seconds(server, lambda: list_groups(collection))
    upload(2)
    again = processor_seconds(server, lambda: list_groups(collection))
    search = processor_seconds(server, lambda: ok(collection.post("/search", content=orl_photo((30, 3)))))
    idle = waits_while(collection, lambda waits: len(waits) < 40)
    sql(server.database_url, "UPDATE unsorted_faces SET group_label = NULL")
    with ThreadPoolExecutor() as pool:
        listing = pool.submit(list_groups, collection)
        busy = waits_while(collection, lambda waits: not (waits and listing.done()))
    return [f"{first:.1f}", f"{again:.2f}", f"{search:.2f}", server.peak_bytes >> 20, idle, busy]


def scale():
    with TemporaryDirectory() as folder, Server(folder, "--no-trainer", models_dir=network_files()) as server:
        columns = [costs(server, count) for count in SIZES]
    names = [
        "The first listing, s",
        "Listing after one more upload, s",
        "A search, s",
        "The server's peak memory, MB",
        "Identification with nothing else to do, ms: median; slowest",
        "Identification during the grouping, ms: median; slowest",
    ]
    return markdown_table(
        ["Unsorted faces", *(f"{size:,}" for size in SIZES)], zip(names, *columns, strict=True)
    )


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--cache", type=Path, help="A file that keeps the found faces between runs.")
    arguments = parser.parse_args()
    with faces_kept_in(arguments.cache):
        for part in arguments.parts or parts:
            print(table := parts[part](), flush=True)
            replace_section(RESULTS, part, table)
