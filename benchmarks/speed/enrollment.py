"""Enrolling a folder of photos through the CLI, beside a loop over OpenCV on both cores."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.peer import Peer
from benchmarks.speed.measuring import duration, error, once, times
from scripts.harness.networks import network_files
from scripts.harness.people import photos
from scripts.harness.servers import ADMIN_KEY, Server
from scripts.harness.tables import markdown_table
from volterrafaces import Client

PHOTOS, CORES = 2000, 2


def _write(folder):
    """The files, and by name a photo that is held back. Strangers with one photo each make up the count."""
    people = photos("lfw")
    held_back = {name: images.pop() for name, images in people.items()}
    people |= {f"stranger {name}": images for name, images in photos("lfw-strangers").items()}
    files = {folder / name / f"{n}.jpg": image for name in people for n, image in enumerate(people[name])}
    for file in (chosen := list(files)[:PHOTOS]):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(files[file])
    return chosen, held_back


def _ours(folder, probes):
    with Server(folder, models_dir=network_files()) as server, Client(server.url, ADMIN_KEY) as client:
        done, seconds = once(server.run, "enroll", folder / "people", "--pick", "central", "--json")
        enrolled = sum(file["status"] == "enrolled" for file in json.loads(done.stdout)["files"])
        firsts = [
            min(faces, key=_off_centre).candidates[0].subject if faces else None
            for faces in client.identify_all(probes)
        ]
    return seconds, enrolled, firsts


def _off_centre(face):
    return np.hypot(face.box.x + face.box.width / 2 - 125, face.box.y + face.box.height / 2 - 125)


def _theirs(files, probes):
    def loop(peer, share):
        return [(file.parent.name, peer.embed_central(file.read_bytes())) for file in share]

    peers, shares = [Peer() for _ in range(CORES)], [files[core::CORES] for core in range(CORES)]
    with ThreadPoolExecutor(CORES) as pool:
        results, seconds = once(lambda: list(pool.map(loop, peers, shares)))
    names, known = zip(*(pair for share in results for pair in share if pair[1] is not None), strict=True)
    known, vectors = np.array(known), map(peers[0].embed_central, probes)
    return seconds, len(names), [None if each is None else names[(known @ each).argmax()] for each in vectors]


def run():
    with TemporaryDirectory() as folder:
        files, held_back = _write(Path(folder, "people"))
        sides = {
            "`volterrafaces enroll`": _ours(Path(folder), held_back.values()),
            "A loop over OpenCV": _theirs(files, held_back.values()),
        }
    peer_seconds = sides["A loop over OpenCV"][0]
    rows = [
        [name, duration(seconds), times(peer_seconds / seconds), f"{count:,}", error(firsts, held_back)]
        for name, (seconds, count, firsts) in sides.items()
    ]
    return markdown_table([f"{PHOTOS:,} photos", "Time", "Speed", "Enrolled", "Error"], rows)
