import io

import numpy as np
import pytest
from PIL import Image

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import encode, orl, orl_photo

NOISE = np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)


@pytest.fixture
def gallery(collection):
    return collection.enroll_orl(range(1, 9), range(1, 6))


def test_members_are_named_and_strangers_are_not(gallery):
    gallery.train()
    members = [
        gallery.face(orl(person, shot))["subject"] == f"s{person}"
        for person in range(1, 9)
        for shot in (6, 7, 8)
    ]
    strangers = [gallery.face(orl(person, 1)) for person in range(9, 41)]
    assert np.mean(members) >= 0.8
    assert sum(face["decision"] == "match" for face in strangers) <= 1
    assert all(face["score"] < face["threshold"] for face in strangers if face["decision"] == "unknown")


def test_candidates_are_distinct_and_best_first_however_the_image_is_sent(gallery):
    answer = gallery.identify(orl(2, 7), top_k=3)
    candidates = answer["faces"][0]["candidates"]
    assert len({each["subject_id"] for each in candidates}) == 3
    assert candidates == sorted(candidates, key=lambda each: -each["score"])

    part = {"file": ("wrong.txt", orl(2, 7), "text/plain")}
    assert ok(gallery.post("/identify", files=part, params={"top_k": 3})) == answer
    as_curl_sends_it = {"content-type": "application/x-www-form-urlencoded"}
    assert ok(gallery.post("/identify?top_k=3", content=orl(2, 7), headers=as_curl_sends_it)) == answer


def test_an_empty_collection_knows_nobody(collection):
    face = collection.face(orl(1, 1))
    assert (face["decision"], face["subject"], face["candidates"]) == ("unknown", None, [])


def test_a_stranger_is_unknown_when_one_person_is_enrolled(collection):
    face = collection.enroll_orl([1]).face(orl(30, 1))
    assert (face["decision"], face["subject"], face["candidates"][0]["subject"]) == ("unknown", None, "s1")


def test_a_blank_black_or_noise_image_is_never_a_match(gallery):
    ok(gallery.patch(false_match_rate=0.5))
    for pixels in (NOISE, NOISE * 0, NOISE * 0 + 255):
        assert gallery.face(encode(pixels))["decision"] == "unknown"


def test_a_stricter_rate_raises_the_threshold_at_once(gallery):
    before = gallery.face(orl(20, 1))["threshold"]
    ok(gallery.patch(false_match_rate=0.0001))
    assert gallery.face(orl(20, 1))["threshold"] > before


def test_bad_input_is_an_error_and_never_no_face(server):
    collection = Collection.create(server.http, framing="photos")
    refused(collection.post("/identify", content=b""), 415, "empty_image")
    refused(collection.post("/identify", content=b"%PDF-1.4"), 415, "not_an_image")
    refused(collection.post("/identify", content=bytes(40 << 20)), 413, "request_too_large")
    refused(collection.post("/identify?top_k=0", content=orl(1, 1)), 422, "invalid_request")
    assert collection.identify(encode(np.full((300, 300), 90, np.uint8)))["faces"] == []


def test_an_explanation_has_the_votes_the_closest_face_and_the_margin(gallery):
    (enrolled,) = gallery.enroll("s3", orl(3, 9))
    face = gallery.face(orl(3, 9), explain=True)
    explanation, (first, second, *_) = face["explanation"], face["candidates"]
    assert explanation["closest_face_id"] == enrolled["id"]
    assert explanation["margin"] == pytest.approx(first["score"] - second["score"], abs=1e-4)
    assert sum(patch["subject"] == "s3" for patch in explanation["patches"]) == first["votes"] > 0

    assert Image.open(io.BytesIO(gallery.post("/explain", content=orl(3, 9)).content)).format == "PNG"
    refused(gallery.post("/explain?face=1", content=orl(3, 9)), 422, "no_such_face")


def test_verification_and_comparison(gallery):
    verify = f"/subjects/{gallery.subject('s2')['id']}/verify"
    assert ok(gallery.post(verify, content=orl(2, 6)))["match"] is True
    assert ok(gallery.post(verify, content=orl(25, 6)))["match"] is False

    def compare(source, target):
        return ok(gallery.post("/compare", files={"source": source, "target": target}))

    assert compare(orl(30, 2), orl(30, 3))["match"] is True
    assert compare(orl(30, 2), orl(22, 3))["match"] is False
    assert compare(encode(NOISE), encode(NOISE))["match"] is False


def test_only_the_better_of_two_faces_gets_the_name(server):
    collection = Collection.create(server.http, framing="photos")
    for person in (2, 5, 7):
        collection.enroll(f"s{person}", *(orl_photo((person, shot)) for shot in (1, 2, 3)))
    faces = collection.identify(orl_photo((5, 4), (5, 1), (7, 1)))["faces"]
    assert [face["subject"] for face in sorted(faces, key=lambda face: face["box"]["x"])] == [
        None,
        "s5",
        "s7",
    ]


def test_detection_gives_the_faces_largest_first(server):
    faces = ok(server.http.post("/v1/detect", content=orl_photo((1, 1), (3, 1))))["faces"]
    areas = [face["box"]["width"] * face["box"]["height"] for face in faces]
    assert len(areas) == 2
    assert areas == sorted(areas, reverse=True)


def test_a_batch_answers_each_file_as_a_single_request_would(gallery):
    images = [
        b"no image",
        *(orl(person, shot) for person in range(1, 15) for shot in range(6, 11)),
        encode(NOISE),
        orl(1, 6)[:200],
    ]
    files = [("file", (f"{number}.png", image)) for number, image in enumerate(images)]
    results = ok(gallery.post("/identify/batch", files=files, params={"top_k": 2}))["results"]
    assert [result.pop("filename") for result in results] == [name for _, (name, _) in files]
    for image, result in zip(images, results, strict=True):
        alone = gallery.post("/identify", content=image, params={"top_k": 2}).json()
        assert result == {name: value for name, value in alone.items() if name not in ("type", "title")}
    assert [result["code"] for result in results if "faces" not in result] == [
        "not_an_image",
        "corrupt_image",
    ]


def test_a_batch_is_refused_whole_for_what_is_wrong_with_the_request(gallery):
    part = ("file", orl(1, 6))
    refused(gallery.post("/identify/batch", content=orl(1, 6)), 422, "multipart_required")
    refused(gallery.post("/identify/batch?false_match_rate=0.1", files=[part]), 422, "rate_too_loose")
    refused(gallery.post("/identify/batch", files=[part] * 201), 400, "malformed_request")
