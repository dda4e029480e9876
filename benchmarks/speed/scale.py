"""A `hybrid` collection of 1,000 faces and one of 100,000, each in a service of its own."""

from contextlib import ExitStack, closing
from functools import partial
from statistics import median

import numpy as np
from sqlalchemy import insert

from benchmarks.speed.lfw import members
from benchmarks.speed.measuring import duration, in_turns, once, times
from benchmarks.speed.synthetic import FACES_EACH, Crowd, enrolled_shots
from scripts.harness.api_client import Collection
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces.server.db.connect import open_database
from volterrafaces.server.db.lookup import collection_named
from volterrafaces.server.db.tables import Face, FacePixels, PreparedFace, Subject

SIZES, REAL, PROBES, NEWCOMERS = (1_000, 100_000), 50, 200, 20
# Past the rows of the real people.
_FIRST_PK = 1000


def _fill(url, name, crowd, count):
    """Their pictures are empty, so a training that embedded any of them again would fail."""
    with closing(open_database(url)) as db:
        owned = {"collection_pk": collection_named(db, name).pk}
        for people in np.array_split(np.arange(count), count // 1000 + 1):
            owners, shots = enrolled_shots(people)
            prepared, pks = crowd.faces(owners, shots), (_FIRST_PK + owners * FACES_EACH + shots).tolist()
            tables = {
                Subject: [
                    owned | {"pk": _FIRST_PK + person, "name": f"person {person}", "search_text": ""}
                    for person in people.tolist()
                ],
                Face: [
                    owned
                    | {"pk": pk, "subject_pk": _FIRST_PK + owner, "sha256": f"{pk:064}", "box": [0, 0, 1, 1]}
                    for pk, owner in zip(pks, owners.tolist(), strict=True)
                ],
                FacePixels: [{"face_pk": pk, "png": b""} for pk in pks],
                PreparedFace: [
                    {"face_pk": pk, "preparation": key, "data": value.tobytes()}
                    for key in prepared.dtype.names
                    for pk, value in zip(pks, prepared[key], strict=True)
                ],
            }
            with db.write() as session:
                for table, rows in tables.items():
                    session.connection().execute(insert(table), rows)


def _trained(service, gallery, crowd, faces):
    collection = Collection.create(service.http, engine="hybrid", framing="photos")
    for name, image in gallery.items():
        collection.enroll(name, image, pick="central")
    _fill(service.url, collection.name, crowd, (faces - len(gallery)) // FACES_EACH)
    return collection, once(collection.train, 3600)[1]


def run():
    (gallery, probes), crowd = members(REAL), Crowd(max(SIZES) // FACES_EACH)
    truth, images = zip(*probes[:PROBES], strict=True)
    with ExitStack() as stack:
        services = [stack.enter_context(temporary_service("sqlite")) for _ in SIZES]
        collections, trainings = zip(
            *(_trained(service, gallery, crowd, size) for service, size in zip(services, SIZES, strict=True)),
            strict=True,
        )
        identified = in_turns({each: each.identify for each in collections}, images, 20).values()
        enrolling = {each: partial(_enroll, each) for each in collections}
        enrolled = in_turns(enrolling, probes[PROBES : PROBES + NEWCOMERS], 5).values()
        memory = {
            f"Peak memory, {name}": [
                f"{getattr(each, name.lower()).peak_bytes / 1e9:.2f} GB" for each in services
            ]
            for name in ("API", "worker")
        }
    small, large = (median(seconds) for _, seconds in identified)
    rows = {
        "Identify a 250 px photo": [duration(small), f"{duration(large)}, {times(large / small)}"],
        f"Of {PROBES}, the right person first": [_right(replies, truth) for replies, _ in identified],
        "Enroll a photo": [duration(median(seconds)) for _, seconds in enrolled],
        "Train": map(duration, trainings),
    } | memory
    return markdown_table(["Faces", *(f"{size:,}" for size in SIZES)], ([name, *rows[name]] for name in rows))


def _enroll(collection, probe):
    collection.enroll(*probe, pick="central")


def _right(replies, truth):
    firsts = ([face["candidates"][0]["subject"] for face in reply["faces"]] for reply in replies)
    return sum(name in found for name, found in zip(truth, firsts, strict=True))
