"""Nothing that a client sends is ignored."""

import re

import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import orl
from scripts.harness.synthetic import face, populate


@pytest.fixture(scope="module")
def crops(sqlite_server):
    collection = Collection.create(sqlite_server.http, framing="crops")
    populate(collection, range(4))
    return collection


def detail(response):
    return refused(response, 422, "invalid_request")["detail"]


def operations(http):
    for template, methods in ok(http.get("/openapi.json"))["paths"].items():
        if template.startswith("/v1"):
            for method, operation in methods.items():
                yield method, re.sub(r"\{\w+\}", "0", template), operation


def test_every_route_names_the_parameter_or_field_that_it_does_not_take(sqlite_server):
    http, stray = sqlite_server.http, {"threshold": "0.99"}
    for method, path, operation in operations(http):
        assert "threshold" in detail(http.request(method, path, params=stray)), path
        content = operation.get("requestBody", {}).get("content", {})
        if form := content.get("multipart/form-data"):
            path, files = path.replace("/0", "/default", 1), dict.fromkeys(form["schema"]["required"], b"")
            assert "threshold" in detail(http.request(method, path, data=stray, files=files)), path
        else:
            assert "threshold" in detail(http.request(method, path, json=stray)), path
        if not content:
            assert "threshold" in detail(http.request(method, path, data=stray)), path


def test_an_empty_body_is_no_input(crops):
    ok(crops.post("/trainings", json={}), 202)


@pytest.mark.parametrize("where", ["params", "data"])
def test_an_option_works_in_the_query_and_in_the_form(crops, where):
    def post(path, image, **options):
        return crops.post(path, files={"file": image}, **{where: options})

    assert len(ok(post("/identify", face(1, 9), top_k=2))["faces"][0]["candidates"]) == 2
    assert detail(post("/identify", face(1, 9), top_k=0)).startswith("top_k")
    ok(post("/faces", face(7, len(where)), subject=where, subject_id="", display_name="Shown"), 201)
    assert crops.subject(where)["display_name"] == "Shown"


def test_a_display_name_that_could_not_apply_is_refused(crops):
    fields = {"subject_id": crops.subject("p1")["id"], "display_name": "Shown"}
    assert "display_name" in detail(crops.post("/faces", data=fields, files={"file": face(1, 8)}))


def test_a_reference_for_each_file_works_in_the_query_too(crops):
    files = [("file", face(2, shot)) for shot in (20, 21)]
    faces = ok(crops.post("/faces?subject=p2&reference=a&reference=b", files=files), 201)["faces"]
    assert [each["reference"] for each in faces] == ["a", "b"]


def test_an_option_given_twice_must_agree(crops):
    files = {"file": face(1, 9)}
    ok(crops.post("/identify?top_k=1", data={"top_k": 1}, files=files))
    assert "top_k" in detail(crops.post("/identify?top_k=1", data={"top_k": 2}, files=files))
    assert "limit" in detail(crops.http.get(f"{crops.path}/faces?limit=1&limit=2"))
    assert "top_k" in detail(crops.post("/identify", files=files | {"top_k": b"1"}))


def test_a_file_under_another_name_is_named(crops):
    assert (
        "image"
        in refused(crops.post("/identify", files={"image": face(1, 9)}), 422, "file_required")["detail"]
    )


def test_faces_are_filtered_by_their_subjects_name(crops):
    assert [each["subject"] for each in crops.items("/faces", subject=" p1")] == ["p1"] * 3
    assert crops.items("/faces", subject="nobody") == []
    assert crops.items("/faces", subject="p1", subject_id=crops.subject("p2")["id"]) == []
    assert crops.get("/faces", subject="").status_code == 422


def test_a_request_may_ask_for_a_stricter_rate_and_never_a_looser_one(sqlite_server):
    collection = Collection.create(sqlite_server.http, framing="crops").enroll_orl(range(1, 5))
    probe, pair = {"file": orl(1, 9)}, {"source": orl(1, 1), "target": orl(1, 9)}
    questions = {
        "/identify": probe,
        f"/subjects/{collection.subject('s1')['id']}/verify": probe,
        "/compare": pair,
    }

    def answers(**options):
        return [ok(collection.post(path, files=files, data=options)) for path, files in questions.items()]

    usual, strict = answers(), answers(false_match_rate=0.0001)
    assert all(one != other for one, other in zip(usual, strict, strict=True))
    for path, files in (questions | {"/explain": probe}).items():
        refused(collection.post(path, files=files, params={"false_match_rate": 0.2}), 422, "rate_too_loose")
    ok(collection.patch(false_match_rate=0.0001))
    assert answers() == strict


def test_every_json_body_has_an_example(sqlite_server):
    for _, path, operation in operations(sqlite_server.http):
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            assert body.get("example"), path
