"""Who is named, and how often, in sequences made from photos and in real clips."""

import statistics
from collections import Counter

import numpy as np

from benchmarks.video.people import Cast
from scripts.harness.data import SHARED_DATA
from scripts.harness.networks import network_files
from scripts.harness.people import shuffled
from scripts.harness.sequences import Walker, film
from volterrafaces import Recognizer
from volterrafaces.gallery.scores import chance_of
from volterrafaces.video.judging import Judge
from volterrafaces.video.sources import Source

RATES = (0.001, 0.01, 0.05)


def members(cast: str = "lfw", engine: str = "hybrid", frames: int = 20, hold: int = 5, most: int = 158):
    """One visit by each enrolled person. With `hold` as large as `frames`, it shows one photo throughout."""
    people, rng = Cast.load(cast), np.random.default_rng(0)
    names = [who for who, images in people.images.items() if len(images) > 2]
    recognizer, others = people.gallery(names, engine, rng)
    counts, delays = Counter(), []
    for who in recognizer.subjects[:most]:
        scene, decided = list(people.visit(others[who], frames, rng, hold)), []
        visits = list(recognizer.watch(scene, on_decision=decided.append))
        named = [visit.subject for visit in visits if visit.subject]

        def names_them(frame, who=who):
            return who in [face.subject for face in recognizer.identify(frame)]

        best = max(visits, key=lambda visit: (visit.subject == who, visit.end - visit.start), default=None)
        counts.update(
            {
                "visits": 1,
                "named once": named == [who],
                "named, and no other visit": named == [who] and len(visits) == 1,
                "named wrongly": bool(set(named) - {who}),
                "named by the best frame alone": bool(best) and names_them(scene[best.best_frame]),
                "missed, though some frame alone names them": who not in named
                and any(map(names_them, scene)),
            }
        )
        delays += [visit.last_frame + 1 for visit in decided if visit.subject == who][:1]
    print(f"{cast}, {engine}, rate {recognizer.false_match_rate}: {dict(counts)}")
    print(f"Frames up to the name: median {statistics.median(delays)}, 90% {np.quantile(delays, 0.9):.0f}")


def strangers(cast: str = "lfw", engine: str = "hybrid", frames: int = 100, most: int = 1000):
    """Half of the people are enrolled, and each of the others stays for `frames`, in ever other photos.

    A stranger is looked at alike under every rate until named. So one run notes each visit's least chance for
    its share of the rate, which tells all the rates that would have named it, were no match ever held back.
    """
    people, rng = Cast.load("lfw" if cast == "lfw-strangers" else cast), np.random.default_rng(1)
    names = shuffled(people.images, rng)
    enrolled = names[: len(names) // 2]
    recognizer, others = people.gallery(enrolled, engine, rng)
    outsiders = Cast.load(cast).images if cast == "lfw-strangers" else others
    chances, identify = [], Judge.identify

    def noted(judge, face, share):
        verdict = identify(judge, face, share)
        chances[-1] = min(chances[-1], chance_of(verdict.score) / share)
        return verdict

    Judge.identify, named, visits = noted, 0, 0
    for who in [who for who in outsiders if who not in enrolled][:most]:
        chances.append(1.0)
        seen = list(recognizer.watch(people.visit(outsiders[who], frames, rng)))
        named, visits = named + any(visit.subject for visit in seen), visits + len(seen)
    print(f"{cast}, {engine}, {frames} frames: {len(chances)} strangers in {visits} visits")
    print(f"Named at {recognizer.false_match_rate}: {named}")
    print("At most, by rate:", {rate: sum(chance <= rate for chance in chances) for rate in RATES})


def crossings(cast: str = "lfw", engine: str = "hybrid", pairs: int = 30):
    """A member and a stranger cross, or the stranger takes the member's place from one frame to the next."""
    people, rng = Cast.load(cast), np.random.default_rng(2)
    names = shuffled([who for who, images in people.images.items() if len(images) > 1], rng)
    recognizer, others = people.gallery(names[::2], engine, rng)
    counts = {"crossing": Counter(), "swap": Counter()}
    for number, (member, stranger) in enumerate(list(zip(names[::2], names[1::2], strict=False))[:pairs]):
        heads = [people.heads(others[who][:1]) for who in (member, stranger)]
        left, right, middle = (0.2, 0.5, 130), (0.8, 0.5, 130), (0.5, 0.5, 150)
        scenes = {
            "crossing": [Walker(heads[0], range(24), left, right), Walker(heads[1], range(24), right, left)],
            "swap": [
                Walker(each, range(n, n + 8), middle, middle, sway=0)
                for each, n in zip(heads, (0, 8), strict=True)
            ],
        }
        for kind, walkers in scenes.items():
            frames = film(walkers[:: 1 if number % 2 else -1])
            counts[kind].update(_follow(recognizer, frames, member, *walkers))
    for kind, count in counts.items():
        print(f"{cast}, {engine}, {kind}: {dict(count)}")


def _follow(recognizer, frames, name, member, stranger):
    watcher, visits, passed = recognizer.watcher(), [], False

    def distance(walker, box, number):
        return (
            abs(walker.place(number)[0] * 320 - box.x - box.width / 2) if number in walker.frames else np.inf
        )

    for number, frame in enumerate(frames):
        progress = watcher.see(frame, number / 10)
        visits += progress.ended
        for track in progress.tracks:
            # Where the heads overlap, a box belongs to neither more than to the other.
            is_strangers = distance(stranger, track.box, number) + 25 < distance(member, track.box, number)
            passed |= is_strangers and track.subject == name
    subjects = [visit.subject for visit in (*visits, *watcher.finish().ended)]
    return {
        "scenes": 1,
        "two visits": len(subjects) == 2,
        "named once": subjects.count(name) == 1,
        "name passed": bool(passed),
    }


def clips(engine: str = "hybrid"):
    """The two people at the webcam are enrolled from a frame of `asl-yes` and of `asl-book`."""
    recognizer, folder = Recognizer(engine, models_dir=network_files()), SHARED_DATA / "video"
    for name, clip in {"man": "asl-yes.mkv", "woman": "asl-book.mkv"}.items():
        recognizer.enroll(name, next(iter(Source(folder / clip))).image, pick="largest")
    for clip in sorted(folder.glob("*.*")):
        visits = [
            f"{it.subject or it.decision} {it.first_frame}-{it.last_frame}" for it in recognizer.watch(clip)
        ]
        print(f"{clip.name}: {', '.join(visits) or 'nobody'}")
