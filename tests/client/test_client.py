import io
import json
import pickle
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from PIL import Image

import volterrafaces as vf
from scripts.harness.data import orl_photo
from scripts.harness.servers import free_port
from volterrafaces import errors
from volterrafaces.client import UnreachableError


@contextmanager
def busy_service():
    """The URL of a server that answers 503 to everything, and the bodies that it is sent."""
    bodies = []
    problem = {"type": "about:blank", "title": "Busy", "status": 503, "code": "busy", "detail": "Too busy."}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(503)
            self.send_header("Content-Type", "application/problem+json")
            self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(json.dumps(problem).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()


def test_every_kind_of_image_gets_the_same_answer(client, tmp_path):
    client.enroll("Ada", orl_photo((5, 1)))
    data, path = orl_photo((5, 4)), tmp_path / "who.png"
    path.write_bytes(data)
    first, *others = client.identify_all(
        [data, path, str(path), Image.open(path), np.array(Image.open(path))]
    )
    assert others == [first] * 4
    with pytest.raises(errors.InvalidError, match="uint8"):
        client.identify(np.zeros((64, 64)))
    with pytest.raises(errors.UnreadableError, match=r"absent\.jpg"):
        client.identify(tmp_path / "absent.jpg")


def test_boxes_are_in_the_pixels_of_a_huge_image(client):
    small = Image.open(io.BytesIO(orl_photo((5, 1))))
    (face,), (large,) = (
        client.detect(small),
        client.detect(small.resize((small.width * 15, small.height * 15))),
    )
    assert large.box.width == pytest.approx(15 * face.box.width, rel=0.2)


def test_answers_behave_as_a_recognizers(client):
    pair = orl_photo((5, 1), (22, 1))
    left = min(client.detect(pair), key=lambda face: face.box.x)
    client.enroll("Ada", pair, box=left.box)
    answer = client.identify(orl_photo((5, 3), (22, 2)))
    assert {face.subject for face in answer} == {"Ada", None}
    assert Image.open(io.BytesIO(answer._repr_jpeg_())).format == "JPEG"
    assert pickle.loads(pickle.dumps(answer)) == answer
    assert not client.verify("Ada", orl_photo((22, 2)))


def test_a_list_is_read_page_by_page_and_shows_its_start(client):
    assert not client.subjects
    names = [client.subjects.create(f"p{number}").name for number in range(23)]
    assert [each.name for each in client.subjects._items(limit=10)] == names
    assert [each.name for each in client.subjects.where(order="newest")] == names[::-1]
    *shown, rest = client.subjects._repr_mimebundle_()["text/plain"].splitlines()
    assert (len(shown), rest) == (20, "...")


def test_refusals_are_the_products_errors(client, sqlite_server):
    with pytest.raises(errors.InvalidError) as refusal:
        client.enroll("Ada", orl_photo((5, 1), (22, 1)))
    assert (refusal.value.code, len(refusal.value.extra["boxes"])) == ("multiple_faces", 2)
    with pytest.raises(errors.NotFoundError, match="Nobody"):
        client.remove("Nobody")
    with vf.Client(sqlite_server.url, "wrong-key") as stranger, pytest.raises(errors.UnauthenticatedError):
        assert "wrong-key" not in repr(stranger)
        stranger.me()
    with vf.Client(f"http://127.0.0.1:{free_port()}", "key") as lost, pytest.raises(UnreachableError):
        lost.me()


@pytest.mark.parametrize("id", ["", "..", "../..", "a/b", "a?b"])
def test_a_bad_id_never_deletes_something_else(client, id):
    with pytest.raises(errors.InvalidError):
        client.subjects.delete(id)
    assert client.collections.get(client.collection)


def test_a_busy_service_is_asked_again_until_the_patience_ends():
    notices = []
    with (
        busy_service() as (url, bodies),
        vf.Client(url, "key", patience=1, on_wait=notices.append) as client,
        pytest.raises(errors.UnavailableError, match="Too busy"),
    ):
        client.identify(b"image")
    assert bodies == [b"image"] * 2
    assert len(notices) == 1
