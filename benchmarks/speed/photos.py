"""From a JPEG's bytes to the names of all its faces, beside OpenCV on the same networks."""

import time
from functools import partial
from statistics import mean

import cv2
import numpy as np

from benchmarks.peer import Peer
from benchmarks.speed.lfw import crowd, framed, members
from benchmarks.speed.measuring import duration, in_turns, times
from scripts.harness.data import SHARED_DATA
from scripts.harness.networks import network_files
from scripts.harness.tables import markdown_table
from volterrafaces import Recognizer

PEOPLE, CROWDS = 100, 6


def _cases(probes):
    """By name: the peer's quickest decode that keeps the faces' detail, and (people shown, JPEG) pairs."""

    def sized(count, *size):
        return [([name], framed(image, *size) if size else image) for name, image in probes[:count]]

    crowds = []
    for number in range(CROWDS):
        shown = list(dict(probes[number * 100 : (number + 1) * 100]).items())[:30]
        crowds.append(([name for name, _ in shown], crowd([image for _, image in shown])))
    faceless = sorted((SHARED_DATA / "scenes/faceless").iterdir())[::2]
    return {
        "250x250": (cv2.IMREAD_COLOR, sized(200)),
        "640x480": (cv2.IMREAD_COLOR, sized(100, 640, 480)),
        "1080p": (cv2.IMREAD_REDUCED_COLOR_2, sized(60, 1920, 1080)),
        "12 MP": (cv2.IMREAD_REDUCED_COLOR_4, sized(20, 4000, 3000)),
        "A crowd of 30, 1080p": (cv2.IMREAD_COLOR, crowds),
        "No face": (cv2.IMREAD_COLOR, [([], file.read_bytes()) for file in faceless]),
    }


def run():
    gallery, probes = members(PEOPLE)
    recognizer, peer, names = Recognizer("hybrid", models_dir=network_files()), Peer(), list(gallery)
    for name, image in gallery.items():
        recognizer.enroll(name, image, pick="central")
    known = np.array([peer.embed_central(image) for image in gallery.values()])

    def ours(data):
        return [face.candidates[0].subject for face in recognizer.identify(data)]

    def theirs(decoding, data):
        image, faces = peer.detect_turning(cv2.imdecode(np.frombuffer(data, np.uint8), decoding))
        return [names[(known @ peer.embed(image, face)).argmax()] for face in faces]

    rows = []
    for case, (decoding, pairs) in _cases(probes).items():
        shown, images = zip(*pairs, strict=True)
        sides = {"ours": ours, "peer": partial(theirs, decoding)}
        firsts, seconds = zip(*in_turns(sides, images, 10, time.process_time).values(), strict=True)
        own, other = map(mean, seconds)
        right = (
            sum(len({*people} & {*found}) for people, found in zip(shown, side, strict=True))
            for side in firsts
        )
        rows.append(
            [
                case,
                len(images),
                duration(own),
                duration(other),
                times(other / own),
                "{} / {} of {}".format(*right, sum(map(len, shown))) if any(shown) else "",
                " / ".join(str(sum(map(len, side))) for side in firsts),
            ]
        )
    return markdown_table(
        ["Photo", "Count", "Ours", "OpenCV", "Speed", "Right, ours / OpenCV", "Faces found, ours / OpenCV"],
        rows,
    )
