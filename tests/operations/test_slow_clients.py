"""No client, however slow or many its requests, keeps the others or the admin out."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import IncompleteRead

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import Server, wait_for
from scripts.harness.synthetic import face, populate
from tests.operations.slow import SlowDownload, SlowUpload, slow_enrollment

LARGE_FILE = "/static/swagger/swagger-ui-bundle.js"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), "--no-trainer", max_requests=6) as server:
        yield server


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("impatient"), "--no-trainer", patience_seconds=2) as server:
        yield server


def new_key(server, role="identify"):
    key = ok(server.http.post("/v1/keys", json={"role": role}), 201)
    return key["id"], server.client(key["key"])


def hog(stack, client, tries=8):
    """The uploads that the service lets this client keep open."""
    uploads = [
        stack.enter_context(closing(SlowUpload(client, "/v1/detect", content=face(0, 0))))
        for _ in range(tries)
    ]
    return [upload for upload in uploads if upload.is_admitted]


def test_one_key_gets_only_a_share_and_has_it_back_after_hanging_up(small):
    (_, greedy), (_, other) = new_key(small), new_key(small)
    with ExitStack() as stack:
        assert len(hog(stack, greedy)) == 4
        response = greedy.get("/v1/me")
        refused(response, 503, "overloaded")
        assert int(response.headers["retry-after"]) > 0
        ok(other.get("/v1/me"))
    wait_for(lambda: small.log.count('"status": 400') == 4)
    with ExitStack() as stack:
        assert [upload.finish().status for upload in hog(stack, greedy)] == [200] * 4


def test_with_every_place_taken_admins_and_monitoring_still_get_in(small):
    (first, greedy), (_, second), (_, monitor) = (new_key(small) for _ in range(3))
    _, admin = new_key(small, "admin")
    with ExitStack() as stack:
        uploads = hog(stack, greedy)
        hog(stack, second)
        refused(monitor.get("/v1/me"), 503, "overloaded")
        assert 'status="503"' in monitor.get("/metrics").text
        assert [monitor.get(path).status_code for path in ("/healthz", "/readyz", "/")] == [200] * 3
        ok(small.http.get("/v1/keys"))
        ok(admin.delete(f"/v1/keys/{first}"), 204)
        assert [upload.finish().status for upload in uploads] == [401] * 4
        wait_for(lambda: monitor.get("/v1/me").is_success)


def test_unread_exports_do_not_lock_out_the_key_that_asked_for_them(small):
    collection = Collection.create(small.http, framing="crops")
    populate(collection, range(3), range(100))
    with ExitStack() as stack:
        exports = [
            stack.enter_context(closing(SlowDownload(small.http, f"{collection.path}/export")))
            for _ in range(8)
        ]
        assert [each.reply.status for each in exports] == [200] * 4 + [503] * 4
        ok(new_key(small)[1].get("/v1/me"))


def test_unread_downloads_without_a_key_take_no_place_from_the_api(small):
    with ExitStack() as stack:
        downloads = [
            stack.enter_context(closing(SlowDownload(small.client(), LARGE_FILE))) for _ in range(100)
        ]
        assert {each.reply.status for each in downloads} == {200, 503}
        ok(new_key(small)[1].get("/v1/me"))
        ok(small.http.get("/readyz"))


def test_waiting_for_a_training_takes_no_place_from_other_requests(small):
    collection = Collection.create(small.http)
    job = f"/trainings/{collection.start_training()['id']}"
    assert ok(collection.get(job, wait=0.1))["status"] == "queued"
    with ThreadPoolExecutor(10) as pool:
        waits = []
        for _ in range(10):
            waits.append(pool.submit(collection.get, job, wait=100))
            ok(collection.get(job, wait=0.05))
        ok(new_key(small)[1].get("/v1/me"))
        assert not any(wait.done() for wait in waits)
        ok(collection.post(f"{job}/cancel"))
        assert [ok(wait.result())["status"] for wait in waits] == ["cancelled"] * 10


def test_an_upload_that_trickles_is_ended_and_a_slow_one_finishes(impatient):
    collection = Collection.create(impatient.http, framing="crops")
    with closing(slow_enrollment(collection, 1)) as trickle, closing(slow_enrollment(collection, 2)) as slow:
        step = len(slow.body) // 12
        for _ in range(10):
            with suppress(OSError):
                trickle.send_part(1)
            slow.send_part(step)
            time.sleep(0.3)
        assert slow.finish().status == 201
    assert '"status": 408' in impatient.log
    assert [subject["name"] for subject in collection.items("/subjects")] == ["p2"]


def test_a_connection_that_never_finishes_its_headers_is_closed(impatient):
    with socket.create_connection(("127.0.0.1", impatient.port), timeout=60) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: x")
        assert connection.recv(1) == b""


def test_a_download_that_is_not_read_is_ended_and_a_slow_one_finishes(impatient):
    client = impatient.client()
    with (
        closing(SlowDownload(client, LARGE_FILE)) as unread,
        closing(SlowDownload(client, LARGE_FILE)) as slow,
    ):
        start = b""
        for _ in range(90):
            start += slow.reply.read(5000)
            time.sleep(0.1)
        assert start + slow.reply.read() == client.get(LARGE_FILE).content
        with pytest.raises((IncompleteRead, ConnectionError)):
            unread.reply.read()
