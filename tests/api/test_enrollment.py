import unicodedata
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import numpy as np
import pytest

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.data import encode, orl, orl_photo, orl_pixels

AWKWARD_NAMES = ["[a]", "a/b", "?", "#1", "=1+1", "<b>x</b>", "Иван", "Анна", "😀", "50%_'; --", "../x"]


def test_a_new_face_is_identifiable_at_once_and_a_deleted_one_is_gone_at_once(collection):
    collection.enroll_orl([1, 2])
    (face,) = collection.enroll("newcomer", orl(3, 1))
    answer = collection.identify(orl(3, 1))
    assert answer["model_version"] == 0
    assert answer["faces"][0]["subject"] == "newcomer"
    assert answer["faces"][0]["subject_id"] == face["subject_id"]

    ok(collection.delete(f"/faces/{face['id']}"), 204)
    assert {c["subject"] for c in collection.face(orl(3, 1))["candidates"]} == {"s1", "s2"}
    refused(collection.get(f"/faces/{face['id']}"), 404, "face_not_found")


def test_a_repeated_file_is_one_face_and_conflicts_under_another_subject(collection):
    first, twin = collection.enroll("ada", orl(1, 1), orl(1, 1))
    (again,) = collection.enroll("ada", orl(1, 1))
    assert [face["created"] for face in (first, twin, again)] == [True, False, False]
    assert first["id"] == twin["id"] == again["id"]

    problem = refused(collection.try_enroll("bob", orl(1, 1)), 409, "face_conflict")
    assert "ada" in problem["detail"]
    assert (collection.state()["face_count"], collection.state()["subject_count"]) == (1, 1)


def test_concurrent_retries_make_one_subject_and_one_face(collection):
    with ThreadPoolExecutor(8) as pool:
        faces = list(pool.map(lambda _: collection.enroll("ada", orl(1, 1))[0], range(8)))
    assert len({face["id"] for face in faces}) == 1
    assert sum(face["created"] for face in faces) == 1


def test_good_files_are_kept_when_others_are_rejected(collection):
    reply = ok(collection.try_enroll("ada", b"notes", orl(1, 1), b""), 201)
    assert len(reply["faces"]) == 1
    rejected = [(each["filename"], each["code"]) for each in reply["rejected"]]
    assert rejected == [("0.img", "not_an_image"), ("2.img", "empty_image")]


@pytest.mark.parametrize(
    ("make", "status", "code"),
    [
        (lambda: b"", 415, "empty_image"),
        (lambda: b"%PDF-1.7 a document", 415, "not_an_image"),
        (lambda: orl(1, 1)[:2000], 415, "corrupt_image"),
        (lambda: bytes(33 << 20), 413, "image_too_large"),
        (lambda: encode(np.full((64, 64), 128, np.uint8)), 422, "face_blank"),
    ],
)
def test_a_bad_image_is_refused_by_its_cause_and_changes_nothing(collection, make, status, code):
    before = collection.state()
    problem = refused(collection.try_enroll("ada", make()), status, code)
    assert [each["code"] for each in problem["rejected"]] == [code]
    assert collection.state() == before


def test_a_bad_form_is_refused_by_its_cause(collection):
    file = {"file": orl(1, 1)}
    refused(collection.post("/faces", files=file), 422, "subject_required")
    refused(collection.try_enroll("   ", orl(1, 1)), 422, "invalid_name")
    refused(collection.try_enroll("a\0b", orl(1, 1)), 422, "invalid_name")
    refused(collection.try_enroll("x" * 256, orl(1, 1)), 422, "invalid_name")
    refused(collection.try_enroll("ada", orl(1, 1), pick="best"), 422, "invalid_request")
    refused(collection.post("/faces", data={"subject_id": "7"}, files=file), 404, "subject_not_found")
    refused(collection.post("/faces", data={"subject": "ada"}, files={"photo": b"x"}), 422, "file_required")
    refused(collection.post("/faces", content=orl(1, 1)), 422, "multipart_required")
    refused(Collection(collection.http, "nowhere").try_enroll("ada", orl(1, 1)), 404, "collection_not_found")
    assert collection.state()["subject_count"] == 0


def test_a_subject_id_stands_in_for_the_name(collection):
    subject = ok(collection.post("/subjects", json={"name": "ada"}), 201)
    reply = ok(collection.post("/faces", data={"subject_id": subject["id"]}, files={"file": orl(1, 1)}), 201)
    assert reply["faces"][0]["subject"] == "ada"


def test_names_are_only_data(collection):
    for person, name in enumerate(AWKWARD_NAMES, 1):
        collection.enroll(name, orl(person, 1))
    for person, name in enumerate(AWKWARD_NAMES, 1):
        assert collection.first(orl(person, 1)) == name
        assert [subject["name"] for subject in collection.items("/subjects", search=name)] == [name]
        ok(collection.delete(f"/subjects/{collection.subject(name)['id']}"), 204)


def test_one_name_typed_in_different_ways_is_one_subject(collection):
    for shot, name in enumerate(["Zoë", unicodedata.normalize("NFD", "Zoë"), " Zoë\u00a0"], 1):
        collection.enroll(name, orl(1, shot))
    assert [(each["name"], each["face_count"]) for each in collection.items("/subjects")] == [("Zoë", 3)]


@pytest.mark.parametrize("body", [{}, {"framing": None}])
def test_no_upload_changes_what_a_collection_accepts(server, body):
    name = uuid4().hex
    assert ok(server.http.post("/v1/collections", json={"name": name} | body), 201)["framing"] == "photos"
    collection = Collection(server.http, name)
    refused(collection.try_enroll("ada", encode(np.full((300, 300), 128, np.uint8))), 422, "no_face")
    collection.enroll("ada", orl(1, 1))
    collection.enroll("bob", orl_photo((2, 1)))
    assert collection.state()["framing"] == "photos"
    assert collection.first(orl_photo((2, 1))) == "bob"
    refused(collection.patch(framing="crops"), 409, "collection_not_empty")


def test_crops_of_any_size_are_taken_when_the_framing_is_set(server):
    collection = Collection.create(server.http, framing="crops")
    collection.enroll("ada", encode(orl_pixels(1, 1).repeat(4, 0).repeat(4, 1)))
    assert collection.face(orl(1, 1))["subject"] == "ada"


def test_a_photo_with_several_faces_needs_a_pick(server):
    collection = Collection.create(server.http, framing="photos")
    group = orl_photo((1, 1), (3, 1), (5, 1))
    problem = refused(collection.try_enroll("ada", group), 422, "multiple_faces")
    assert len(problem["boxes"]) == 3

    (face,) = collection.enroll("ada", group, pick="central")
    assert face["box"] == sorted(problem["boxes"], key=lambda box: box["x"])[1]


def test_one_file_gives_faces_to_several_people_by_box(server):
    collection, group = Collection.create(server.http, framing="photos"), orl_photo((1, 1), (3, 1))
    left, right = "40,60,180,200", "300,60,180,200"
    (ada,), (bob,) = collection.enroll("ada", group, box=left), collection.enroll("bob", group, box=right)
    assert ada["box"]["x"] < 264 < bob["box"]["x"]
    assert collection.enroll("bob", group, box="310,70,150,150") == [bob | {"created": False}]
    assert refused(collection.try_enroll("cy", group, box=left), 409, "face_conflict")["subject"] == "ada"
    refused(collection.try_enroll("cy", group, box="0,0,10,10"), 422, "no_face")
    refused(collection.try_enroll("cy", group, box="1,2,3"), 422, "invalid_request")

    copy = Collection(server.http, uuid4().hex)
    ok(copy.post("/import", content=collection.get("/export").content))
    assert copy.items("/faces") == collection.items("/faces")


def test_a_face_can_be_shown_and_given_to_another_subject(collection):
    (face,) = collection.enroll("ada", orl(1, 1))
    (other,) = collection.enroll("bob", orl(2, 1))
    path = f"/faces/{face['id']}"
    assert collection.get(f"{path}/image").content.startswith(b"\x89PNG")
    assert collection.get(f"{path}/thumbnail").content.startswith(b"\xff\xd8")

    assert ok(collection.patch(path, subject_id=other["subject_id"]))["subject"] == "bob"
    assert collection.first(orl(1, 1)) == "bob"
    assert len(collection.items("/faces", subject_id=other["subject_id"])) == 2
