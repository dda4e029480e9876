import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl


def test_a_default_collection_exists_from_the_start(server):
    default = Collection(server.http, "default").state()
    assert (default["engine"], default["auto_train"], default["false_match_rate"]) == ("volterra", True, 0.01)


def test_a_collection_is_created_listed_changed_and_deleted(server):
    created = server.http.post("/v1/collections", json={"name": "front-door"})
    assert created.headers["location"] == "/v1/collections/front-door"
    refused(server.http.post("/v1/collections", json={"name": "front-door"}), 409, "collection_exists")
    collection = Collection(server.http, "front-door").enroll_orl([1])
    listed = ok(server.http.get("/v1/collections", params={"limit": 1000}))["items"]
    assert {each["name"]: each["face_count"] for each in listed}["front-door"] == 4

    ok(collection.patch(auto_train=False))
    changed = ok(collection.patch(false_match_rate=0.001))
    assert (changed["auto_train"], changed["false_match_rate"]) == (False, 0.001)

    ok(collection.delete(), 204)
    refused(collection.post("/identify", content=orl(1, 1)), 404, "collection_not_found")
    Collection.create(server.http, name="front-door")
    assert collection.face(orl(1, 1))["candidates"] == []


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        ({"name": "a/b"}, "invalid_request", "name"),
        ({"name": "bad\n"}, "invalid_request", "name"),
        ({"name": "bad", "engine": "magic"}, "invalid_request", "engine"),
        ({"name": "bad", "options": {"colour": 1}}, "invalid_options", "colour"),
        ({"name": "bad", "false_match_rate": 0}, "invalid_request", "false_match_rate"),
        ({"name": "bad", "autotrain": False}, "invalid_request", "autotrain"),
    ],
)
def test_a_bad_collection_is_refused_by_its_cause(server, body, code, cause):
    assert cause in refused(server.http.post("/v1/collections", json=body), 422, code)["detail"]
    refused(server.http.get("/v1/collections/bad"), 404, "collection_not_found")


def test_collections_do_not_see_each_other(server):
    one, other = (
        Collection.create(server.http).enroll_orl([1]),
        Collection.create(server.http).enroll_orl([2]),
    )
    assert [candidate["subject"] for candidate in other.face(orl(1, 1))["candidates"]] == ["s2"]
    refused(other.delete(f"/subjects/{one.subject('s1')['id']}"), 404, "subject_not_found")


def test_every_error_is_a_problem(server):
    refused(server.http.get("/v1/nothing"), 404, "route_not_found")
    refused(server.http.put("/v1/keys"), 405, "method_not_allowed")
    refused(server.http.get("/v1/collections/a%00b"), 404, "collection_not_found")
    refused(server.http.get("/v1/collections", params={"cursor": "x"}), 422, "invalid_request")
    refused(server.http.post("/v1/collections", content=bytes(2 << 20)), 413, "request_too_large")
    refused(server.http.post("/v1/collections", content=iter([bytes(1 << 20)] * 2)), 413, "request_too_large")
    untyped = server.http.post("/v1/collections", content='{"name": "x"}')
    assert "Content-Type" in refused(untyped, 422, "invalid_request")["detail"]
