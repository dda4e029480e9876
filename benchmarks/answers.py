"""Errors and false matches through HTTP, for docs/accuracy.md: `python -m benchmarks.answers`."""

import io
import sys
from collections import defaultdict
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
import typer
from PIL import Image

from scripts.harness.api_client import Collection, ok
from scripts.harness.people import crops, images_of, photos, shuffled, split
from scripts.harness.servers import Server
from scripts.harness.tables import DOCS, markdown_table, replace_section

COLUMNS = ["Error %", "Named %", "Misnamed %", "Strangers named %"]


def central(faces, image):
    width, height = Image.open(io.BytesIO(image)).size

    def offset(face):
        box = face["box"]
        return np.hypot(2 * box["x"] + box["width"] - width, 2 * box["y"] + box["height"] - height)

    return min(faces, key=offset, default=None)


class Site:
    """A collection with default settings, but for training only when asked."""

    def __init__(self, http, gallery):
        self.collection = Collection.create(http)
        self.enroll(gallery)

    def enroll(self, gallery):
        for name, images in gallery.items():
            reply = self.collection.try_enroll(name, *images, pick="central")
            assert reply.status_code in (201, 409, 422), reply.text
        return self

    def trained(self):
        self.collection.train()
        return self

    def _answer(self, image):
        """The first candidate, and whom the service names."""
        face = central(self.collection.identify(image, top_k=1)["faces"], image)
        return (face["candidates"][0]["subject"], face["subject"]) if face else (None, None)

    def measure(self, probes, strangers):
        answers = [(name, *self._answer(image)) for name, image in probes]
        return [
            [first != name for name, first, _ in answers],
            [named == name for name, _, named in answers],
            [named not in (name, None) for name, _, named in answers],
            [self._answer(image)[1] is not None for image in strangers],
        ]

    def _pairs(self, accepts, genuine, impostors):
        return [[], [accepts(*pair) for pair in genuine], [], [accepts(*pair) for pair in impostors]]

    def verify(self, genuine, impostors):
        ids = {subject["name"]: subject["id"] for subject in self.collection.items("/subjects")}

        def accepts(name, image):
            return (
                self.collection.post(f"/subjects/{ids[name]}/verify", content=image)
                .json()
                .get("match", False)
            )

        return self._pairs(accepts, genuine, impostors)

    def compare(self, genuine, impostors):
        def accepts(source, target):
            files = {"source": source, "target": target}
            return (
                self.collection.post("/compare", data={"pick": "central"}, files=files)
                .json()
                .get("match", False)
            )

        return self._pairs(accepts, genuine, impostors)


def lfw(http, rng):
    people, others = photos("lfw"), photos("lfw-strangers")
    strangers = images_of(others, others)
    for count in (1, 2, 5, 20, 158):
        gallery, probes = split(people, shuffled(people, rng)[:count], 5, rng)
        site = Site(http, gallery)
        yield f"LFW, {count} x 5, untrained", site.measure(probes, strangers)
        yield f"LFW, {count} x 5", site.trained().measure(probes, strangers)
    genuine, impostors = shuffled(probes, rng)[:200], shuffled(strangers, rng)[:500]
    claims = [(name, image) for (name, _), image in zip(shuffled(probes, rng), impostors, strict=False)]
    yield "LFW, 158 x 5, verify", site.verify(genuine, claims)
    same = [(gallery[name][0], image) for name, image in genuine]
    yield "LFW, 158 x 5, compare", site.compare(same, [(gallery[name][0], image) for name, image in claims])


def uneven(http, rng):
    people, others = photos("lfw"), photos("lfw-strangers")
    names, extras = shuffled(people, rng), shuffled(others, rng)
    gallery, probes = split(people, names, rng.integers(1, 4, len(names)), rng)
    site = Site(http, gallery | {name: others[name] for name in extras[:500]}).trained()
    yield "LFW, 158 x 1-3 and 500 x 1", site.measure(probes, images_of(others, extras[500:]))

    gallery, probes = split(people, names[:150], 5, rng)
    site = Site(http, {name: gallery[name] for name in names[:15]}).trained()
    site.enroll({name: gallery[name] for name in names[15:150]})
    yield (
        "LFW, trained at 15 x 5, grown to 150",
        site.measure(shuffled(probes, rng)[:300], images_of(others, extras)),
    )

    people = crops("PIE_32x32_from_jpeg.mat")
    names = shuffled(people, rng)
    gallery, probes = split(people, names[:31], [20, *rng.integers(1, 4, 30)], rng)
    newcomer = {names[0]: gallery.pop(names[0])}
    site = Site(http, gallery).trained().enroll(newcomer)
    strangers = shuffled(images_of(people, names[31:]), rng)[:1000]
    yield "PIE, trained at 30 x 1-3, then 1 x 20 joins", site.measure(shuffled(probes, rng)[:500], strangers)


def one_camera(http, rng):
    yale = photos("yale")
    cases = [
        ("Yale photos", yale, 15, 2),
        ("Yale photos", yale, 1, 4),
        ("Yale photos", yale, 3, 4),
        ("Extended Yale B", crops("YaleB_32x32.mat"), 19, 5),
        ("ORL", crops("orl"), 20, 5),
    ]
    for title, people, count, each in cases:
        names = shuffled(people, rng)
        gallery, probes = split(people, names[:count], each, rng)
        site, strangers = Site(http, gallery), images_of(people, names[count:])
        yield f"{title}, {count} x {each}, untrained", site.measure(probes, strangers)
        yield f"{title}, {count} x {each}", site.trained().measure(probes, strangers)


def cell(splits):
    return f"{100 * mean(map(mean, splits)):.1f}" if all(splits) else ""


def main(splits: int = 3, seed: int = 2027, save: bool = True):
    results = defaultdict(list)
    with TemporaryDirectory() as folder, Server(folder, log_level="warning") as server:
        for number in range(splits):
            for index, scenario in enumerate((one_camera, lfw, uneven)):
                for title, outcomes in scenario(server.http, np.random.default_rng([seed, number, index])):
                    results[title].append(outcomes)
                    print(
                        number,
                        title,
                        *(cell([each]) or "-" for each in outcomes),
                        file=sys.stderr,
                        flush=True,
                    )
                for collection in ok(server.http.get("/v1/collections"))["items"]:
                    Collection(server.http, collection["name"]).delete()
    rows = [
        [
            title,
            *map(cell, zip(*runs, strict=True)),
            *(sum(len(run[i]) for run in runs) or "" for i in (1, 3)),
        ]
        for title, runs in results.items()
    ]
    print(table := markdown_table(["People x images", *COLUMNS, "Probes", "Strangers"], rows))
    if save:
        replace_section(DOCS / "accuracy.md", "answers", table)


if __name__ == "__main__":
    typer.run(main)
