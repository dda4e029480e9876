"""`volterrafaces import --from-compreface`, from our own adapter and from servers that misbehave."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from uuid import UUID

import numpy as np
import pytest

from scripts.harness.data import encode, orl, orl_photo
from scripts.harness.servers import free_port
from tests.compreface.clients import R, Service

KEY = str(UUID(int=0xC0FFEE))


def move(url, key, target):
    options = ["--from-compreface", url, "--compreface-key", key, "--collection", target.collection.name]
    return target.server.run("import", *options)


def face_counts(service):
    return {each["name"]: each["face_count"] for each in service.collection.items("/subjects")}


@contextmanager
def serving(replies):
    """A server of fixed (status, body) replies by path, and the paths that it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, body = replies[self.path.removeprefix(R)]
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def listing(pages, total):
    """Replies to the list of faces, for pages of (number of the image, subject)."""
    return {
        f"/faces?page={number}&size=1000&sort=id": (
            200,
            {
                "faces": [{"image_id": str(UUID(int=id)), "subject": name} for id, name in page],
                "total_pages": len(pages),
                "total_elements": total,
            },
        )
        for number, page in enumerate(pages)
    }


def test_a_collection_moves_over_and_a_second_run_adds_only_what_is_new(service):
    source, target = Service(service.server), service
    source.subjects.add("No Face Yet")
    source.add("a/b #1", orl(1, 1))
    source.add("a/b #1", orl(1, 3))
    first = move(source.server.url, source.key, target)
    assert first.returncode == 0, first.stderr
    assert face_counts(target) == face_counts(source) == {"No Face Yet": 0, "a/b #1": 2}

    source.add("Жанна", orl_photo((2, 1)))
    second = move(f"{source.server.url}/api/v1/", source.key, target)
    assert second.returncode == 0, second.stderr
    assert face_counts(target) == face_counts(source)
    for image, name in ((orl_photo((1, 1)), "a/b #1"), (orl_photo((2, 1)), "Жанна")):
        assert target.collection.face(image)["subject"] == name


def test_each_refused_image_is_reported_and_the_rest_moves(service):
    blank = encode(np.zeros((200, 200), np.uint8))
    images = [(200, orl(1, 1)), (200, blank), (200, b""), (500, b"fault"), (200, orl(1, 3))]
    replies = {f"/faces/{UUID(int=id)}/img": reply for id, reply in enumerate(images)}
    replies |= listing([[(0, "Ann"), (1, "Bob"), (2, "Ann")], [(3, "Ann"), (4, "Ann")]], 5)
    with serving(replies | {"/subjects": (200, {"subjects": ["Ann", "Bob", "x" * 256]})}) as (url, _):
        result = move(url, KEY, service)
    assert result.returncode == 3, result.stderr
    assert [id for id in range(5) if str(UUID(int=id)) in result.stderr] == [1, 2, 3]
    assert "at most 255 characters" in result.stderr
    assert face_counts(service) == {"Ann": 2, "Bob": 0}


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ({"/subjects": (307, b"")}, "redirects"),
        ({"/subjects": (200, b"<html>")}, "not as CompreFace does"),
        ({"/subjects": (404, {"code": 10, "message": f"No service has the key {KEY}"})}, "the key may not"),
        ({"/subjects": (200, {"subjects": ["Ann"]})} | listing([[(0, "Ann")]] * 2, 2), "listed 1 of its 2"),
    ],
)
def test_a_source_that_cannot_be_listed_changes_nothing(service, replies, cause):
    with serving(replies) as (url, asked):
        result = move(url, KEY, service)
    assert result.returncode != 0
    assert cause in result.stderr
    assert KEY not in result.stderr
    assert "/elsewhere" not in asked
    assert service.names() == []


def test_a_source_that_is_down_is_named(service):
    url = f"http://127.0.0.1:{free_port()}"
    assert f"Cannot read from CompreFace at {url}" in move(url, KEY, service).stderr
