"""`volterrafaces watch`, and the client under it."""

import json
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import orl_photo
from scripts.harness.networks import network_files
from scripts.harness.rtsp import rtsp_address, rtsp_program, rtsp_server
from scripts.harness.sequences import film, walker, write_video
from scripts.harness.servers import ADMIN_KEY, COMMAND, Server, free_port
from tests.needs import require
from volterrafaces import Client
from volterrafaces.client import watching as watching_module
from volterrafaces.imaging.draw import BLUE
from volterrafaces.video.sources import Source


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Ada from 0.5 s to 1.4 s, and a stranger in the single frame at 5 s."""
    frames = film([walker(5, range(5, 15)), walker(12, range(50, 51))], 55)
    return write_video(tmp_path_factory.mktemp("clip") / "door.mp4", frames)


@contextmanager
def watching(service, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "watch", *arguments], env=service.environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_file_gives_a_line_for_each_visit(service, door, video):
    result = service.run("watch", video, "-c", door.name, "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, result.stderr) == (0, "")
    assert [(each["decision"], each["subject"], each["start"], each["end"]) for each in lines] == [
        ("match", "Ada", 0.5, 1.4),
        ("unknown", None, 5, 5),
    ]


def test_events_and_an_annotated_video(service, door, video, tmp_path):
    result = service.run("watch", video, "-c", door.name, "--events", "--annotate", tmp_path / "named.mp4")
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[:2]] == [
        "0.5 s decided match Ada",
        "0.5 s for 0.9 s match Ada",
    ]
    blue = [
        (np.abs(frame.image - np.array(BLUE)).sum(axis=2) < 60).sum() > 100
        for frame in Source(tmp_path / "named.mp4")
    ]
    assert blue == [5 <= number < 15 for number in range(55)]


def test_failures_name_their_cause(service, door, video):
    assert "no collection 'nope'" in service.run("watch", video, "-c", "nope").stderr
    assert "exists" in service.run("watch", video, "-c", door.name, "--annotate", video).stderr
    assert service.run("watch", video, "--url", f"http://127.0.0.1:{free_port()}").returncode == 4


def test_a_visit_carries_on_across_a_restart_of_the_service(tmp_path):
    with Server(tmp_path, "--no-trainer", models_dir=network_files()) as server:
        door, decided = Collection.create(server.http, framing="photos", engine="hybrid"), []
        door.enroll("Ada", orl_photo((5, 1)))
        walkers = [
            walker(5, range(50), (0.25, 0.5, 130), (0.25, 0.5, 140)),
            walker(12, range(35, 38), *[(0.75, 0.5, 130)] * 2),
        ]

        def restart(_, answer):
            if answer.frame == 42:
                server.restart()

        with Client(server.url, ADMIN_KEY, door.name) as client:
            visits = list(client.watch(film(walkers), on_decision=decided.append, on_frame=restart))
    assert [visit.subject for visit in decided] == ["Ada", None]
    assert [(it.id, it.first_frame, it.last_frame) for it in visits] == [(1, 0, 49), (decided[1].id, 35, 37)]


def test_a_visit_that_is_not_recognised_after_a_lost_connection_still_ends(service, door, monkeypatch):
    # As when the head is turned away in all the frames that are sent again.
    monkeypatch.setattr(watching_module, "_MOST_REPLAYED", 1)
    frames = film([walker(5, range(3)), walker(5, range(45, 47))])
    with Client(service.url, ADMIN_KEY, door.name) as client:
        decided = []
        watch = watching_module.Watch(client.connection, door.path, {}, decided.append)
        visits = list(watch.visits(frames, 10, lambda _, answer: answer.frame == 5 and watch.close()))
    assert [(it.subject, it.first_frame, it.last_frame) for it in visits] == [("Ada", 0, 2), ("Ada", 45, 46)]
    assert [visit.first_frame for visit in decided] == [0, 45]


def test_a_stream_is_watched_across_an_outage_and_its_password_is_never_shown(service, door, tmp_path):
    require(rtsp_program(), "mediamtx is not installed")
    video, port = write_video(tmp_path / "door.mp4", film([walker(5, range(12))]), "vp09"), free_port()

    def heard(process):
        line = json.loads(process.stdout.readline())
        return line["event"], line["subject"]

    with ExitStack() as stack:
        with rtsp_server(video, port) as address:
            wrong = service.run("watch", rtsp_address(port, "hunter3"), "-c", door.name)
            process = stack.enter_context(watching(service, address, "-c", door.name, "--json", "--events"))
            assert heard(process) == ("decided", "Ada")
        assert heard(process) == ("ended", "Ada")
        with rtsp_server(video, port):
            assert heard(process) == ("decided", "Ada")
            process.send_signal(signal.SIGTERM)
            assert heard(process) == ("ended", "Ada")
            told = process.stderr.read()
    assert (wrong.returncode, "Cannot open rtsp://127.0.0.1." in wrong.stderr) == (1, True)
    assert "Lost rtsp://" in told
    assert "hunter" not in told + wrong.stderr + wrong.stdout
