"""Who is named, of members and of strangers: `python -m benchmarks.answers`. It writes results/answers.md."""

import sys
from functools import cache
from itertools import cycle, pairwise
from pathlib import Path
from statistics import mean
from typing import Annotated

import numpy as np
import typer

from benchmarks.damage import FLAWS, damaged
from benchmarks.peer import Peer
from scripts.harness.api_client import Collection
from scripts.harness.found import detected, faces_kept_in
from scripts.harness.people import crops, images_of, photos, scored_people, shuffled, split
from scripts.harness.service import temporary_service
from scripts.harness.sites import Outcomes, Site
from scripts.harness.tables import markdown_table, replace_section

RESULTS = Path(__file__).with_name("results") / "answers.md"
ENGINES = ("hybrid", "volterra")
CROPS = {"Extended Yale B": "YaleB_32x32.mat", "ORL": "orl"}
LOOSER_RATES = (0.01, 0.05, 0.2)
# The most probes of a split; the most images of a person in a crop set; the photos that are spoilt.
MEMBERS, MOST_EACH, SPOILT_EACH, SPOILT_STRANGERS = 200, 32, 2, 200

peer = cache(Peer)


@cache
def lfw():
    others = photos("lfw-strangers")
    return photos("lfw"), images_of(others, others)


@cache
def one_camera(name):
    people = scored_people(crops(CROPS[name]) if name in CROPS else photos("yale"))
    return {who: shuffled(images, np.random.default_rng(0))[:MOST_EACH] for who, images in people.items()}


@cache
def spoilt(image, kind):
    return damaged(peer(), image, kind)


def some(items, count, rng):
    return shuffled(items, rng)[:count]


def before_and_after(title, site, probes, strangers):
    yield title, site.identify(probes, strangers)
    yield f"{title}, trained", site.trained().identify(probes, strangers)


def casual(engine, sizes, rng, strangers_each):
    people, strangers = lfw()
    for count, each in sizes:
        # One person's luck would decide a very small gallery's figure, so it is drawn several times.
        draws = 4 if count < 10 else 1
        for _ in range(draws):
            gallery, probes = split(people, some(people, count, rng), each, rng)
            probes, unknown = some(probes, MEMBERS, rng), some(strangers, strangers_each // draws, rng)
            yield from before_and_after(f"LFW, {count} x {each}", Site(engine, gallery), probes, unknown)


def halves(engine, name, framing, rng):
    people = one_camera(name)
    names = shuffled(people, rng)
    gallery, probes = split(people, names[: len(names) // 2], 5, rng)
    site, strangers = Site(engine, gallery, framing), images_of(people, names[len(names) // 2 :])
    yield from before_and_after(
        f"{name} as {framing}, {len(gallery)} x 5", site, some(probes, MEMBERS, rng), strangers
    )


def hybrid(rng):
    yield from casual("hybrid", [(1, 1), (5, 1), (40, 1), (158, 1)], rng, 1000)
    people, strangers = lfw()
    gallery, probes = split(people, some(people, 40, rng), 1, rng)
    probes = [(name, image) for name, image in probes if image in people[name][:SPOILT_EACH]]
    unknown = strangers[:SPOILT_STRANGERS] + [
        image for name in people if name not in gallery for image in people[name][:SPOILT_EACH]
    ]
    site = Site("hybrid", gallery)
    for state in ("", ", trained"):
        site = site.trained() if state else site
        for kind in ("drawn mask", "35 px face"):
            members = [(name, spoilt(image, kind)) for name, image in probes]
            yield (
                f"LFW, 40 x 1, {kind}{state}",
                site.identify(members, [spoilt(each, kind) for each in unknown]),
            )


def hybrid_five(rng):
    yield from casual("hybrid", [(158, 5)], rng, 1000)


def hybrid_crops(rng):
    for name in CROPS:
        for framing in ("photos", "crops"):
            yield from halves("hybrid", name, framing, rng)


def volterra(rng):
    yield from casual("volterra", [(5, 5), (20, 5), (158, 5)], rng, 400)
    for name in CROPS:
        yield from halves("volterra", name, "crops", rng)
    yield from halves("volterra", "Yale", "photos", rng)


def camera(rng):
    """A few people enrolled at the camera that the strangers come to, and 20 from elsewhere."""
    people, yale = lfw()[0], one_camera("Yale")
    for count in (3, 1):
        names = shuffled(yale, rng)
        local, probes = split(yale, names[:count], 5, rng)
        gallery = local | split(people, some(people, 20, rng), 5, rng)[0]
        for engine in ENGINES if count > 1 else ["volterra"]:
            title = f"`{engine}`, {count} at the camera"
            yield from before_and_after(title, Site(engine, gallery), probes, images_of(yale, names[count:]))


def poor(rng):
    """Faces with the same flaw on both sides."""
    people, strangers = lfw()
    names = shuffled(people, rng)
    good = split(people, names[:20], 3, rng)[0]
    for engine in ENGINES:
        site = Site(engine, good).trained()
        for kind in (*FLAWS, "35 px face", "drawn mask"):
            gallery = {name: [spoilt(people[name][0], kind)] for name in names[20:60]}
            few = dict(list(gallery.items())[:3])
            probes = [(name, spoilt(people[name][1], kind)) for name in gallery]
            unknown = [spoilt(image, kind) for image in strangers[:SPOILT_STRANGERS]]
            title = f"`{engine}`, {kind}"
            yield f"{title}, 3 alone", Site(engine, few).identify(probes[:3], unknown)
            yield f"{title}, 40 alone", Site(engine, gallery).identify(probes, unknown)
            yield f"{title}, 3 among 20 good, trained", site.enroll(few).identify(probes[:3], unknown)
            yield f"{title}, verify", site.verify(probes[:3], zip(cycle(few), unknown))
            same = [(gallery[name][0], image) for name, image in probes]
            yield f"{title}, compare", site.compare(same, pairwise(shuffled(unknown, rng)))
            site.remove(few)


TABLES = {each.__name__: each for each in (hybrid, hybrid_five, hybrid_crops, volterra, camera, poor)}


def table(scenario, splits, seed):
    pooled = {}
    for number in range(splits):
        for title, outcomes in scenario(np.random.default_rng([seed, number])):
            pooled.setdefault(title, Outcomes(outcomes.rate)).add(outcomes)
        text = pooled_table(pooled, LOOSER_RATES if scenario in (hybrid, hybrid_five) else ())
        print(
            f"{scenario.__name__}, after {number + 1} of {splits} splits:\n{text}",
            file=sys.stderr,
            flush=True,
        )
    return f"{text}\n\nSplits: {splits}."


def pooled_table(pooled, looser):
    header = ["People x photos", "Named %", "Strangers named %", "Asked %", "Members", "Strangers"]
    rows = [
        [
            title,
            f"{100 * mean(each.members):.1f}" if each.members else "",
            f"{100 * each.false_matches():.2f}",
            f"{100 * each.rate:g}",
            len(each.members),
            len(each.strangers),
            *(f"{100 * each.false_matches(rate):.1f}" for rate in looser),
        ]
        for title, each in pooled.items()
    ]
    return markdown_table([*header, *(f"At {rate:.0%}" for rate in looser)], rows)


def through_http(seed):
    """One split on a real service with default settings, beside the same split in the library."""
    (people, strangers), rng = lfw(), np.random.default_rng([seed, 0])
    gallery, probes = split(people, some(people, 40, rng), 1, rng)
    probes, strangers, site = some(probes, MEMBERS, rng), some(strangers, 300, rng), Site("hybrid", gallery)
    images = [image for _, image in probes] + strangers
    with temporary_service("sqlite") as service:
        collection = Collection.create(service.http, engine=None, framing="photos")
        for name, own in gallery.items():
            collection.try_enroll(name, *own, pick="central")
        collection.train()
        replies = [collection.identify(image, top_k=1)["faces"] for image in images]
    served = [
        next(
            (face["subject"] for face in reply for own in detected(image) if face["box"] == vars(own.box)),
            None,
        )
        for reply, image in zip(replies, images, strict=True)
    ]
    local = [face and face.subject for face in site.trained().answers(images)]
    named = sum(name == truth for name, (truth, _) in zip(served, probes, strict=False))
    false_matches = sum(map(bool, served[len(probes) :]))
    return (
        f"Through HTTP, a trained gallery of 40 x 1 named {named} of {len(probes)} members and "
        f"{false_matches} of {len(strangers)} strangers. The library gave the same answer "
        f"for {sum(a == b for a, b in zip(served, local, strict=True))} of those {len(images)} photos."
    )


def main(
    sections: Annotated[list[str] | None, typer.Argument()] = None,
    splits: int = 10,
    seed: int = 2028,
    save: bool = True,
    faces: Annotated[
        Path | None, typer.Option(help="A file that keeps the found faces between runs.")
    ] = None,
):
    with faces_kept_in(faces):
        for name in sections or [*TABLES, "http"]:
            print(
                text := through_http(seed) if name == "http" else table(TABLES[name], splits, seed),
                flush=True,
            )
            if save:
                replace_section(RESULTS, name, text)


if __name__ == "__main__":
    typer.run(main)
