"""A burst of frames, and the WebSocket."""

import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl_photo
from scripts.harness.sequences import film, walker
from scripts.harness.servers import Server
from scripts.harness.sockets import answers_to, open_socket, remaining
from volterrafaces.imaging.limits import MAX_BYTES
from volterrafaces.imaging.store import encode_jpeg

ADA, STRANGER = orl_photo((5, 2)), orl_photo((12, 2))


def new_key(service, **fields):
    return ok(service.http.post("/v1/keys", json={"role": "identify"} | fields), 201)


def last_words(socket):
    (error,) = remaining(socket)
    assert socket.close_code == 4000 + error["status"]
    return error["status"], error["code"]


def test_a_burst_has_one_answer_for_each_person(door):
    frames = map(encode_jpeg, film([walker(5, range(8)), walker(12, range(8, 14))], 240))
    ada, stranger = ok(door.watch(frames, fps=5))["visits"]
    assert (ada["subject"], ada["subject_id"]) == ("Ada", door.subject("Ada")["id"])
    assert (ada["first_frame"], ada["last_frame"], ada["end"]) == (0, 7, 1.4)
    assert ada["best_frame"] <= 7
    assert (stranger["decision"], stranger["subject"], stranger["first_frame"]) == ("unknown", None, 8)


def test_a_burst_says_what_is_wrong_with_it(door):
    assert refused(door.watch([ADA, b"text"]), 415, "not_an_image")["frame"] == 1
    refused(door.watch([ADA], false_match_rate=0.3), 422, "rate_too_loose")
    refused(door.watch([b"x"] * 1001), 400, "malformed_request")


def test_a_socket_reports_tracks_then_the_decision_then_the_end(service, door):
    with open_socket(service.url, door, new_key(service, collection=door.name)["key"]) as socket:
        decided, frame = answers_to(socket, ADA, time=5)
        (track,) = frame["tracks"]
        assert (decided["type"], decided["visit"]["id"]) == ("decided", track["id"])
        assert (frame["frame"], track["decision"], track["subject"]) == (0, "match", "Ada")
        assert [(each["type"], each["frame"]) for each in answers_to(socket, b"text")] == [("refused", 1)]
        assert answers_to(socket, ADA, time=6)[0]["tracks"] == [track]
        socket.send(json.dumps({"end": True}))
        (ended,) = remaining(socket)
        assert socket.close_code == 1000
    assert [ended["visit"][name] for name in ("subject", "start", "end", "last_frame")] == ["Ada", 5, 6, 2]


def test_a_socket_sees_enrollments_renames_and_erasures_at_once(service, door):
    with open_socket(service.url, door) as socket:

        def name():
            return answers_to(socket, STRANGER)[-1]["tracks"][0]["subject"]

        assert name() is None
        path = f"/subjects/{door.enroll('Cy', orl_photo((12, 1)))[0]['subject_id']}"
        assert name() == "Cy"
        ok(door.patch(path, name="Cyrus"))
        assert name() == "Cyrus"
        ok(door.delete(path), 204)
        assert name() is None
        ok(door.delete(), 204)
        socket.send(STRANGER)
        assert last_words(socket) == (404, "collection_not_found")


def test_a_socket_that_is_flooded_drops_frames_and_reads_the_last(service, door):
    with open_socket(service.url, door) as socket:
        for image in [orl_photo((person, 1), format="JPEG") for person in range(1, 41)]:
            socket.send(image)
        socket.send(json.dumps({"end": True}))
        read = [each for each in remaining(socket) if each["type"] == "frame"]
    assert read[-1]["frame"] == 39
    assert 0 < sum(each["dropped"] for each in read) == 40 - len(read)


def test_an_idle_socket_ends_when_its_key_is_revoked(service, door):
    key = new_key(service)
    with open_socket(service.url, door, key["key"]) as socket:
        answers_to(socket, ADA)
        ok(service.http.delete(f"/v1/keys/{key['id']}"), 204)
        assert last_words(socket) == (401, "invalid_key")


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (b"a frame", (401, "missing_key")),
        ("{}", (401, "missing_key")),
        ('{"key": "wröng"}', (401, "invalid_key")),
        ('{"key": "wrong", "minface": 40}', (422, "invalid_request")),
    ],
)
def test_a_socket_needs_a_key_first(service, door, first, expected):
    with open_socket(service.url, door, key=None) as socket:
        socket.send(first)
        assert last_words(socket) == expected


def test_a_key_opens_only_its_own_collection(service, door):
    ok(service.http.post("/v1/collections", json={"name": "elsewhere"}), 201)
    with open_socket(service.url, door, key=None) as socket:
        socket.send(json.dumps({"key": new_key(service, collection="elsewhere")["key"]}))
        assert last_words(socket)[0] == 403


@pytest.mark.parametrize(("options", "size"), [({"key": None}, 1 << 20), ({}, MAX_BYTES + (1 << 20))])
def test_a_message_past_the_limit_closes_the_socket(service, door, options, size):
    with open_socket(service.url, door, **options) as socket, pytest.raises(ConnectionClosed):
        socket.send(bytes(size))
        socket.recv(30)
    assert "crashed" not in service.log


def test_sockets_share_the_service_and_cannot_idle(tmp_path):
    with Server(tmp_path, "--no-trainer", max_requests=1, patience_seconds=3) as server, ExitStack() as held:
        door, key = Collection.create(server.http), new_key(server)["key"]
        sockets = [held.enter_context(open_socket(server.url, door, key)) for _ in range(3)]
        with open_socket(server.url, door, key=None) as surplus:
            surplus.send(json.dumps({"key": key}))
            assert last_words(surplus) == (503, "overloaded")
        held.enter_context(open_socket(server.url, door))
        assert last_words(sockets[0]) == (408, "request_timeout")
