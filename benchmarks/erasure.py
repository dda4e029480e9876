"""How long enrollments wait while a person is erased from a large SQLite: `python -m benchmarks.erasure`."""

import hashlib
import mmap
import time
from contextlib import closing
from statistics import median

import numpy as np
import typer

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import encode, orl_pixels
from scripts.harness.service import temporary_service
from scripts.harness.synthetic import SIDE, face
from volterrafaces.imaging.store import decode_png
from volterrafaces.imaging.types import Box, FaceImage, FoundFace
from volterrafaces.server.config import Settings
from volterrafaces.server.db.lookup import collection_named
from volterrafaces.server.runtime import build_context
from volterrafaces.server.services.enrollment.face_store import NewFace, Owner, store_faces

FACES_EACH = 5
LEAVER = "Somebody Who Leaves"
_PAYLOADS = {"face_pixels": "png", "prepared_faces": "data", "vectors": "data"}
_rng = np.random.default_rng(0)


def _photo(person):
    """Never the same file twice."""
    pixels = np.pad(orl_pixels(person, 1).repeat(2, 0).repeat(2, 1), 40, constant_values=50)
    return encode((pixels + _rng.integers(-9, 10, pixels.shape)).clip(0, 255).astype(np.uint8))


def _fill(url, name, people):
    """Each face has features of its own. All store one picture of a colour photo's size, never read."""
    png = encode(_rng.integers(0, 12, (256, 256, 3), np.uint8))
    ctx = build_context(Settings(database_url=url))
    with closing(ctx.db):
        for first in people[::100]:
            batch = []
            for person in range(first, min(first + 100, people.stop)):
                for file in (face(person, shot) for shot in range(FACES_EACH)):
                    found = FoundFace(Box(0, 0, SIDE, SIDE), FaceImage(decode_png(file), (SIDE, 0, 0, 0)))
                    batch.append(NewFace(Owner(f"p{person}"), hashlib.sha256(file).hexdigest(), found, png))
            store_faces(ctx, collection_named(ctx.db, name), "photos", batch)


def _traces(service, stored):
    """The name, the file's hash, and a run from the start of each payload, which SQLite moves about."""
    traces = [LEAVER.encode(), LEAVER.lower().encode(), stored["sha256"].encode()]
    for table, column in _PAYLOADS.items():
        query = f"SELECT {column} FROM {table} JOIN faces ON faces.pk = face_pk WHERE faces.id = :id"
        traces += [data[100:164] for (data,) in service.sql(query, id=stored["id"])]
    return traces


def _found(folder, traces):
    found = set()
    for path in (path for path in folder.iterdir() if path.stat().st_size):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as held:
            found |= {trace for trace in traces if held.find(trace) >= 0}
    return len(found)


def _enrollment_seconds(collection, goes_on):
    seconds = []
    while goes_on(len(seconds)):
        photo, started = _photo(1), time.perf_counter()
        collection.enroll("newcomer", photo)
        seconds.append(time.perf_counter() - started)
        time.sleep(0.2)
    return seconds


def main(faces: int = 100_000):
    with temporary_service("sqlite") as service:
        collection = Collection.create(service.http, framing="photos", engine="volterra")
        people = faces // FACES_EACH
        _fill(service.url, collection.name, range(people // 2))
        stored = collection.enroll(LEAVER, *(_photo(40) for _ in range(FACES_EACH)))[0]
        _fill(service.url, collection.name, range(people // 2, people))
        traces, folder = _traces(service, stored), service.api.data_dir
        size = (folder / "volterrafaces.db").stat().st_size
        print(f"{size / 1e9:.1f} GB. Before: {_found(folder, traces)} of {len(traces)} traces.", flush=True)
        idle = _enrollment_seconds(collection, lambda number: number < 20)

        started = time.monotonic()
        ok(collection.delete(f"/subjects/{stored['subject_id']}"), 204)
        during = _enrollment_seconds(collection, lambda _: collection.state()["erasure_pending"])
        print(f"The erasure took {time.monotonic() - started:.0f} s.")
        for name, seconds in (("enrollments before", idle), ("during it", during)):
            print(f"{len(seconds)} {name}: median {median(seconds):.3f} s, worst {max(seconds):.3f} s.")
        print(f"After: {_found(folder, traces)} traces. Faults in the logs: {len(service.faults())}.")


if __name__ == "__main__":
    typer.run(main)
