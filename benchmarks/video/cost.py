"""The time that a frame takes, and whether many streams stay level."""

import itertools
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import psutil

from benchmarks.peer import Peer
from benchmarks.video.people import Cast
from scripts.harness.api_client import Collection
from scripts.harness.data import SHARED_DATA
from scripts.harness.networks import network_files
from scripts.harness.sequences import Walker, film
from scripts.harness.servers import Server
from scripts.harness.sockets import open_socket
from volterrafaces.imaging.store import encode_jpeg
from volterrafaces.video.sources import Source

SIZE = 640, 480


def _clip(name):
    return [frame.image for frame in Source(SHARED_DATA / "video" / name)]


def _walk(people, images, count=100):
    walker = Walker(people.heads(images[:5]), range(count), (0.3, 0.5, 150), (0.7, 0.5, 260), 20, blur=1.5)
    return list(film([walker], size=SIZE))


def _cpu_ms(work, frames):
    start = time.process_time()
    work(frames)
    return 1000 * (time.process_time() - start) / len(frames)


def speed(engine: str = "hybrid"):
    """CPU time a frame of 640x480, at 10 frames a second, beside OpenCV's YuNet and SFace on every frame."""
    people, peer = Cast.load("lfw"), Peer()
    names = list(people.images)
    recognizer, others = people.gallery(names[:40], engine, np.random.default_rng(0))
    recognizer.enroll("man", _clip("asl-yes.mkv")[0])
    still = Walker(people.heads(others[names[0]][:1]), range(100), (0.5, 0.5, 200), (0.5, 0.5, 200), sway=0)
    scenes = {
        "A member (clip)": lambda: _clip("asl-again.mkv"),
        "A stranger (clip)": lambda: _clip("asl-book.mkv"),
        "A member (sequence)": lambda: _walk(people, others[names[0]]),
        "A stranger (sequence)": lambda: _walk(people, others[names[-1]]),
        "A still member": lambda: list(film([still], size=SIZE)),
        "Nobody": lambda: list(film([], 100, SIZE)),
    }

    def ours(frames):
        return list(recognizer.watch(frames))

    def theirs(frames):
        return [[peer.embed(frame, face) for face in peer.detect(frame)] for frame in frames]

    for name, make in scenes.items():
        frames = make()
        ours(frames[:10]), theirs(frames[:2])
        mine, peers = (
            _cpu_ms(ours, frames),
            _cpu_ms(theirs, [cv2.cvtColor(f, cv2.COLOR_RGB2BGR) for f in frames[::4]]),
        )
        print(f"{name}: {mine:.1f} ms against {peers:.1f} ms, {peers / mine:.1f} times the frames")


def _camera(url, collection, frames, seconds):
    """Sends 10 frames a second whatever comes back. Returns the time and the delay of each one read."""
    with open_socket(url, collection) as socket:
        delays, started = [], time.monotonic()
        for number, frame in enumerate(itertools.islice(itertools.cycle(frames), 10 * seconds)):
            socket.send(frame)
            try:
                while True:
                    message = json.loads(socket.recv(max(started + (number + 1) / 10 - time.monotonic(), 0)))
                    assert message["type"] not in ("error", "refused"), message
                    if message["type"] == "frame":
                        sent = message["frame"] / 10
                        delays.append((sent, time.monotonic() - started - sent))
            except TimeoutError:
                continue
    return delays


def streams(count: int = 8, minutes: float = 30, periods: int = 6):
    """Cameras on one service, each with members and strangers who come for 10 s and are gone for 4 s."""
    people, seconds = Cast.load("lfw"), round(60 * minutes)
    names = list(people.images)
    empty = [encode_jpeg(frame) for frame in film([], 40, SIZE)]
    loops = [
        [
            frame
            for who in (names[n], names[-1 - n])
            for frame in [*map(encode_jpeg, _walk(people, people.images[who][1:])), *empty]
        ]
        for n in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder, Server(folder, models_dir=network_files()) as server:
        collection = Collection.create(server.http, framing="photos", engine="hybrid")
        for who in names[:40]:
            collection.try_enroll(who, people.images[who][0], pick="central")
        process = psutil.Process(server.process.pid)
        with ThreadPoolExecutor(count) as pool:
            cameras = [
                pool.submit(_camera, server.url, collection, loop[35 * n :] + loop[: 35 * n], seconds)
                for n, loop in enumerate(loops)
            ]
            samples = [(0, sum(process.cpu_times()[:2]))]
            for _ in range(periods):
                time.sleep(seconds / periods)
                samples.append((process.memory_info().rss >> 20, sum(process.cpu_times()[:2])))
            delays = [pair for camera in cameras for pair in camera.result()]
    for period, ((_, before), (memory, after)) in enumerate(itertools.pairwise(samples)):
        within = [1000 * delay for sent, delay in delays if int(sent * periods / seconds) == period]
        read = len(within) * periods / (10 * seconds * count)
        print(
            f"Up to {minutes * (period + 1) / periods:.1f} min: {read:.0%} read, "
            f"delay {statistics.median(within):.0f} ms (99%: {np.quantile(within, 0.99):.0f}), {memory} MiB, "
            f"{(after - before) * periods / seconds:.2f} cores"
        )
