"""Identifying, sorting, searching and watching through each interface, on a small and a large input."""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.speed.lfw import members
from benchmarks.speed.measuring import duration, once
from scripts.harness.networks import network_files
from scripts.harness.people import photos
from scripts.harness.sequences import Walker, film, head, write_video
from scripts.harness.servers import ADMIN_KEY, Server
from scripts.harness.tables import markdown_table
from volterrafaces import Client, Recognizer

PEOPLE = 10
# The photos, and the video's frames and their size.
SIZES = {"Small": (10, 20, (640, 480)), "Large": (150, 60, (1920, 1080))}


class _Inputs:
    """Half of the photos are of the enrolled people, and the video shows one of them."""

    def __init__(self, folder, probes, count, frames, size):
        strangers = [image for (image,) in photos("lfw-strangers").values()]
        self.images = [image for _, image in probes[: count // 2]] + strangers[-count // 2 :]
        self.name, self.probe = probes[-1]
        self.folder = folder / "photos"
        self.folder.mkdir(parents=True)
        for number, image in enumerate(self.images):
            (self.folder / f"{number}.jpg").write_bytes(image)
        walker = Walker([head(np.asarray(Image.open(io.BytesIO(self.probe))))], range(frames))
        self.frames = list(film([walker], size=size))
        self.video = write_video(folder / "door.mp4", self.frames)


def _named(subjects):
    return f"{sum(subject is not None for subject in subjects)} named"


def _identified(answers):
    return _named(face.subject for faces in answers for face in faces)


def _watched(visits):
    return _named(visit.subject for visit in visits)


def _library(gallery, given):
    recognizer, file = Recognizer("hybrid", models_dir=network_files()), given.video.with_name("saved.npz")
    for name, image in gallery.items():
        recognizer.enroll(name, image, pick="central")

    def search():
        found = recognizer.search(given.probe, given.images, pick="central")
        return f"{sum(face.match for face in found)} alike"

    def save_and_load():
        recognizer.save(file)
        return f"{len(Recognizer.load(file, models_dir=network_files()).subjects)} people"

    return {
        "Library: `identify_all`": lambda: _identified(recognizer.identify_all(given.images)),
        "Library: `group`": lambda: f"{len(recognizer.group(given.images))} groups",
        "Library: `search` among the photos": search,
        "Library: `save` and `load`": save_and_load,
        "Library: `watch`": lambda: _watched(recognizer.watch(given.video)),
    }


def _http(client, given):
    def search():
        return f"{sum(face.match for face in client.search(given.probe, pick='central'))} alike"

    def assign():
        largest = next(iter(client.unsorted.groups()))
        return f"{len(client.unsorted.assign(largest.face_ids, 'A group').faces)} faces"

    return {
        "HTTP: `identify/batch`": lambda: _identified(client.identify_all(given.images)),
        "HTTP: `visits`, with encoding the frames": lambda: _watched(client.visits.among(given.frames)),
        "HTTP: `unsorted`": lambda: f"{len(client.unsorted.add(given.images).faces)} faces",
        "HTTP: `groups`": lambda: f"{len(list(client.unsorted.groups()))} groups",
        "HTTP: `search`": search,
        "HTTP: `unsorted/assign`, the largest group": assign,
    }


def _command_line(server, collection, given):
    def output(*arguments):
        return server.run(*arguments, "--collection", collection, "--json").stdout

    def identify():
        answers = json.loads(output("identify", given.folder))
        return _named(face["subject"] for answer in answers for face in answer["faces"])

    def watch():
        return _named(json.loads(line)["subject"] for line in output("watch", given.video).splitlines())

    return {
        "CLI: `identify`": identify,
        "CLI: `watch`, over the WebSocket": watch,
        "CLI: `sort`": lambda: f"{len(json.loads(output('sort', given.folder))['groups'])} groups",
    }


def _collection(admin, name, gallery):
    admin.collections.create(name, engine="hybrid")
    client = admin.using(name)
    for person, image in gallery.items():
        client.enroll(person, image, pick="central")
    return client


def run():
    (gallery, probes), columns = members(PEOPLE), []
    with (
        TemporaryDirectory() as folder,
        Server(folder, "--no-trainer", models_dir=network_files()) as server,
        Client(server.url, ADMIN_KEY) as admin,
    ):
        for name, size in SIZES.items():
            given = _Inputs(Path(folder, name), probes, *size)
            first, second = (_collection(admin, f"{name.lower()}-{number}", gallery) for number in (1, 2))
            work = (
                _library(gallery, given)
                | _http(first, given)
                | _command_line(server, second.collection, given)
            )
            timed = {row: once(function) for row, function in work.items()}
            columns.append(
                {row: f"{duration(seconds)}, {result}" for row, (result, seconds) in timed.items()}
            )
    header = (f"{count} photos; {frames} frames of {x}x{y}" for count, frames, (x, y) in SIZES.values())
    return markdown_table(["", *header], ([row, *(each[row] for each in columns)] for row in columns[0]))
