"""The parts of the protocol that the SDK does not reach: keys, base64, paging and errors."""

import base64
import re
import socket
from urllib.parse import quote
from uuid import uuid4

import pytest

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl, orl_photo
from scripts.harness.servers import ADMIN_KEY, Server, wait_for
from tests.compreface.clients import R, Service, client_with, failed, new_key
from volterrafaces.server.compreface import faces, recognition, subjects

ANN = orl_photo((1, 1))


def text(image):
    return base64.b64encode(image).decode()


def test_every_route_takes_exactly_its_roles(service):
    server, roles = service.server, ["identify", "write", "admin"]
    clients = {role: client_with(server, new_key(server, role, service.collection.name)) for role in roles}
    anonymous, wrong = client_with(server, None), client_with(server, "not-the-key-at-all")
    routes = [route for part in (recognition, faces, subjects) for route in part.router.routes]
    assert len({route.endpoint for route in routes}) == 15
    for route in routes:
        (method,), path = route.methods, re.sub(r"\{.*\}", "0", route.path)
        failed(anonymous.request(method, path), 400, 20)
        assert "not-the-key" not in failed(wrong.request(method, path), 404, 10)
        forbidden = [role for role in roles if clients[role].request(method, path).status_code == 403]
        only_asks = path.rstrip("/").endswith(("/recognize", "/verify", "/detect"))
        assert forbidden == ([] if only_asks else ["identify"]), route
    failed(clients["identify"].delete(f"{R}/subjects"), 403, 1)


def test_the_key_is_checked_before_the_body_is_read(sqlite_server):
    with socket.create_connection(("127.0.0.1", sqlite_server.port), timeout=20) as connection:
        connection.sendall(f"POST {R}/faces HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_bound_key_selects_its_collection_and_any_other_means_default(service):
    server, name = service.server, uuid4().hex
    example = service.add("Ann", ANN)
    for key in (ADMIN_KEY, new_key(server, "write")):
        client = client_with(server, key)
        ok(client.post(f"{R}/subjects", json={"subject": name}), 201)
        assert Collection(server.http, "default").subject(name)
        failed(client.delete(f"{R}/faces/{example}"), 404, 44)
        assert ok(client.post(f"{R}/faces/delete", json=[example])) == []
        assert client.get(f"{R}/faces/{example}/img").content == b""
        ok(client.delete(f"{R}/subjects/{name}"))
    assert service.names() == ["Ann"]


def test_base64_answers_as_multipart_does(service):
    http, body = service.http, {"file": text(ANN)}
    example = ok(http.post(f"{R}/faces?subject=Ann", json=body), 201)["image_id"]
    for path in (f"{R}/recognize", f"{R}/faces/{example}/verify", "/api/v1/detection/detect"):
        assert ok(http.post(path, json=body)) == ok(service.upload(path, ANN))
    pair = {
        "source_image": f"data:image/png;base64,{text(ANN)}",
        "target_image": base64.encodebytes(ANN).decode(),
    }
    assert ok(http.post("/api/v1/verification/verify", json=pair)) == service.verification.verify(ANN, ANN)


def test_trailing_slashes_blank_options_and_a_subject_in_the_form_are_taken(service):
    ok(service.http.post(f"{R}/faces/", data={"subject": "Ann"}, files={"file": ANN}), 201)
    assert ok(service.http.get(f"{R}/subjects/")) == {"subjects": ["Ann"]}
    assert ok(service.upload(f"{R}/recognize/?limit=&status=&face_plugins=", ANN))["result"]
    failed(service.http.delete(f"{R}/subjects/"), 400, 26)
    failed(service.http.delete(f"{R}/faces"), 400, 26)
    assert service.names() == ["Ann"]


def test_paging_downloading_and_deleting_a_list(service_on_each_database):
    service = service_on_each_database
    ids = [service.add(f"s{person}", orl(person, shot)) for person in (1, 2) for shot in (1, 3, 7)]

    def page(**params):
        reply = ok(service.http.get(f"{R}/faces", params=params))
        return [face["image_id"] for face in reply["faces"]], reply["total_pages"], reply["total_elements"]

    assert page(size=4, page=1) == (ids[4:], 2, 6)
    assert page(size=10**9, page=2**31 - 1) == ([], 1, 6)
    assert page(size=2, subject="S2") == (ids[3:5], 2, 3)
    assert page(subject="nobody") == ([], 0, 0)

    download = service.http.get(f"{R}/faces/{ids[0]}/img")
    assert download.content == service.collection.get(f"/faces/{ids[0]}/image").content
    assert download.headers["cache-control"] == "no-store"

    deleted = ok(service.http.post(f"{R}/faces/delete", json=[*ids[:3], ids[0], str(uuid4()), "\0"]))
    assert deleted == [{"image_id": id, "subject": "s1"} for id in ids[:3]]
    assert page() == (ids[3:], 1, 3)
    assert service.best(orl(1, 1))["subject"] == "s2"

    assert service.subjects.delete_all() == {"deleted": 2}
    assert service.recognize(orl(2, 1))[0]["subjects"] == []
    wait_for(lambda: not service.collection.state()["erasure_pending"])


def test_any_name_works_in_every_operation(service_on_each_database):
    service = service_on_each_database
    service.subjects.add("bystander")
    for name in ("a/b", "#1", "?", "%", "b_stander", "a&b+c=d", "<b>x</b>", "😀", "x" * 255):
        service.add(name, orl(1, 1))
        assert service.best(orl(1, 1))["subject"] == name
        path = f"{R}/subjects/{quote(name, safe='')}"
        assert ok(service.http.put(path, json={"subject": name})) == {"updated": False}
        assert ok(service.http.delete(path)) == {"subject": name}
    assert service.names() == ["bystander"]


def test_names_that_differ_only_in_case_must_be_given_exactly(service):
    for name in ("Ann", "ANN", "Strauß"):
        ok(service.collection.post("/subjects", json={"name": name}), 201)
    assert "exact name" in failed(service.http.delete(f"{R}/subjects/ann"), 400, 0)
    failed(service.http.delete(f"{R}/subjects/Strauss"), 404, 42)
    assert service.subjects.delete("ANN") == {"subject": "ANN"}


def test_a_repeated_file_is_one_example(service):
    assert service.add("Ann", ANN) == service.add("ann", ANN)
    assert "'Ann'" in failed(service.upload(f"{R}/faces", ANN, subject="Bob"), 400, 0)
    assert service.names() == ["Ann"]


FILE = {"files": {"file": ANN}}
JSON = {"headers": {"Content-Type": "application/json"}}
REFUSALS = [
    ("POST /faces", FILE, 400, 33),
    ("POST /faces?subject=+", FILE, 400, 26),
    ("POST /faces?subject=a%00", FILE, 400, 26),
    ("POST /faces?subject=a", {"files": {"photo": ANN}}, 400, 34),
    ("POST /faces?subject=a&limit=1", {"files": {"file": orl_photo((1, 1), (2, 1))}}, 400, 31),
    ("POST /recognize", {}, 400, 34),
    ("POST /recognize", {"files": {"file": b"%PDF-1.7"}}, 400, 21),
    ("POST /recognize", {"files": {"file": ANN[:300]}}, 400, 21),
    ("POST /recognize", {"json": {"file": "not base64!"}}, 400, 21),
    ("POST /recognize", {"json": {"file": "é"}}, 400, 21),
    ("POST /recognize", {"json": {"file": None}}, 400, 5),
    ("POST /recognize", {"json": [1]}, 400, 26),
    ("POST /recognize?limit=-1", FILE, 400, 26),
    ("POST /recognize?prediction_count=0", FILE, 400, 26),
    ("POST /recognize?det_prob_threshold=nan", FILE, 400, 26),
    (f"POST /faces/{'0' * 36}/verify", FILE, 404, 44),
    ("POST /subjects", {"json": {}}, 400, 5),
    ("POST /subjects", {"json": {"subject": None}}, 400, 5),
    ("POST /subjects", {"json": {"subject": " "}}, 400, 26),
    ("POST /subjects", {"content": b"{", **JSON}, 400, 26),
    ("POST /subjects", {"content": b" " * (2**20 + 1), **JSON}, 413, 0),
    ("POST /faces/delete", {"json": {"id": "0"}}, 400, 26),
    ("GET /faces?size=0", {}, 400, 26),
    ("GET /recognize", {}, 404, 0),
    ("POST /embeddings/recognize", {"json": {"embeddings": [[0]]}}, 404, 0),
]


@pytest.mark.parametrize(("line", "options", "status", "code"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_a_refusal_has_comprefaces_code_and_changes_nothing(service, line, options, status, code):
    method, path = line.split()
    failed(service.http.request(method, R + path, **options), status, code)
    assert service.names() == []


def test_a_server_fault_stays_a_5xx(tmp_path):
    with Server(tmp_path, max_requests=1) as server:
        service = Service(server)
        with socket.create_connection(("127.0.0.1", server.port)) as slow:
            head = f"POST {R}/subjects HTTP/1.1\r\nHost: x\r\nx-api-key: {service.key}\r\n"
            slow.sendall(f"{head}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n".encode())
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
            failed(service.http.get(f"{R}/subjects"), 503, 41)
