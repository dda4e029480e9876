import re
import socket
from uuid import uuid4

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl

ROLES = ["identify", "write", "admin"]
FOR_IDENTIFY = {
    "identify",
    "draw_votes",
    "verify",
    "compare",
    "detect",
    "preview",
    "describe_own_key",
    "watch_burst",
    "identify_batch",
}
FOR_ADMIN = {"create_key", "list_keys", "revoke_key", "list_audit_entries"} | {
    f"{verb}_collection" for verb in ("create", "update", "delete", "export", "import")
}


def new_key(server, role, collection=None):
    return ok(server.http.post("/v1/keys", json={"role": role, "collection": collection}), 201)


def operations(server):
    """Each /v1 operation, with a path that names nothing that exists."""
    for template, methods in ok(server.http.get("/openapi.json"))["paths"].items():
        if template.startswith("/v1"):
            for method, operation in methods.items():
                yield method, re.sub(r"\{\w+\}", "0", template), operation["operationId"]


def test_every_route_takes_exactly_its_roles(server):
    clients = {role: server.client(new_key(server, role)["key"]) for role in ROLES}
    anonymous, wrong = server.client(), server.client("not-the-key-at-all")
    walked = list(operations(server))
    assert len(walked) > 30
    for method, path, name in walked:
        refused(anonymous.request(method, path), 401, "missing_key")
        refused(wrong.request(method, path), 401, "invalid_key")
        least = "identify" if name in FOR_IDENTIFY else "admin" if name in FOR_ADMIN else "write"
        forbidden = [
            role for role, client in clients.items() if client.request(method, path).status_code == 403
        ]
        assert forbidden == ROLES[: ROLES.index(least)], name


def test_a_bound_key_reaches_only_its_collection(server, collection):
    client = server.client(new_key(server, "admin", collection.name)["key"])
    allowed = {
        name for method, path, name in operations(server) if client.request(method, path).status_code != 403
    }
    assert allowed == {"detect", "preview", "describe_own_key", "list_collections"}
    assert [each["name"] for each in ok(client.get("/v1/collections"))["items"]] == [collection.name]
    Collection(client, collection.name).enroll_orl([1])

    ok(collection.delete(), 204)
    Collection.create(server.http, name=collection.name)
    refused(client.get(collection.path), 401, "invalid_key")


def test_a_key_is_shown_once_and_can_be_revoked(server):
    created = new_key(server, "identify")
    client = server.client(created["key"])
    me = ok(client.get("/v1/me"))
    assert (me["key_id"], me["role"], me["collection"]) == (created["id"], "identify", None)
    listing = server.http.get("/v1/keys", params={"limit": 1000}).text
    assert created["id"] in listing
    assert created["key"] not in listing

    ok(server.http.delete(f"/v1/keys/{created['id']}"), 204)
    refused(client.get("/v1/me"), 401, "invalid_key")
    refused(server.http.delete(f"/v1/keys/{uuid4()}"), 404, "key_not_found")


def test_the_key_is_checked_before_the_body_is_read(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(
            b"POST /v1/collections/default/faces HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


def test_the_audit_log_says_who_changed_what_by_id_only(server, collection):
    key = new_key(server, "write")
    (face,) = Collection(server.client(key["key"]), collection.name).enroll("Audited Person", orl(1, 1))
    log = server.http.get("/v1/audit")
    theirs = {(each["action"], each["target_id"]) for each in ok(log)["items"] if each["key_id"] == key["id"]}
    assert theirs == {("subject.create", face["subject_id"]), ("face.create", face["id"])}
    assert "Audited" not in log.text


def test_the_audit_log_keeps_the_label_of_a_revoked_key(server, collection):
    key = ok(server.http.post("/v1/keys", json={"role": "write", "label": "front desk"}), 201)
    (face,) = Collection(server.client(key["key"]), collection.name).enroll("Ada", orl(1, 1))
    ok(server.http.delete(f"/v1/keys/{key['id']}"), 204)
    entries = {each["action"]: each for each in ok(server.http.get("/v1/audit?limit=3"))["items"]}
    assert entries.pop("key.revoke")["target_label"] == "front desk"
    assert [(each["key_label"], each["collection"], each["subject_id"]) for each in entries.values()] == [
        ("front desk", collection.name, face["subject_id"])
    ] * 2


def test_cors_is_off_by_default(server):
    reply = server.http.get("/v1/me", headers={"Origin": "https://elsewhere.example"})
    assert "access-control-allow-origin" not in reply.headers
