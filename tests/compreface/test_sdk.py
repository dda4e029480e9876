"""Every call of the real compreface-sdk, against a running server."""

from uuid import UUID

import numpy as np
import pytest

from scripts.harness.data import orl_photo
from tests.compreface.clients import Service
from tests.needs import shared

ANN, BOB, STRANGER = orl_photo((1, 1)), orl_photo((2, 1)), orl_photo((4, 1))


def test_subjects(service_on_each_database):
    subjects = service_on_each_database.subjects
    assert subjects.add("Ann") == {"subject": "Ann"}
    assert subjects.add("Жанна Ли") == {"subject": "Жанна Ли"}
    assert subjects.add("ANN")["code"] == 43
    assert subjects.update("ann", "Anna") == {"updated": True}
    assert subjects.update("Anna", "Anna") == {"updated": False}
    assert subjects.update("Anna", "anna") == {"updated": True}
    assert subjects.update("Ann", "Bob")["code"] == 42
    assert subjects.list() == {"subjects": ["anna", "Жанна Ли"]}
    assert subjects.delete("жанна ли") == {"subject": "Жанна Ли"}
    assert subjects.delete("Жанна Ли")["code"] == 42
    subjects.add("Bob")
    assert subjects.delete_all() == {"deleted": 2}
    assert subjects.list() == {"subjects": []}


def test_faces(service_on_each_database, tmp_path):
    service, path = service_on_each_database, tmp_path / "ann.png"
    path.write_bytes(ANN)
    ann = service.faces.add(str(path), "Ann", {"det_prob_threshold": 0.8})
    again, bob = service.faces.add(orl_photo((1, 2)), "ANN"), service.faces.add(BOB, "Bob")
    assert ann == {"image_id": str(UUID(ann["image_id"])), "subject": "Ann"}
    assert again["subject"] == "Ann"
    assert service.faces.list() == {
        "faces": [ann, again, bob],
        "page_number": 0,
        "page_size": 20,
        "total_pages": 1,
        "total_elements": 3,
    }

    assert service.faces.delete(bob["image_id"]) == bob
    assert service.faces.delete(bob["image_id"])["code"] == 44
    assert service.faces.delete_all("ann") == {"deleted": 2}
    assert service.faces.delete_all("ann") == {"deleted": 0}
    assert service.subjects.list() == {"subjects": ["Bob"]}


def test_renaming_onto_a_taken_name_merges(service):
    service.add("Ann", ANN)
    service.add("Anna", orl_photo((1, 2)))
    assert service.subjects.update("Ann", "ANNA") == {"updated": True}
    assert [face["subject"] for face in service.faces.list()["faces"]] == ["Anna", "Anna"]
    assert service.names() == ["Anna"]


@pytest.mark.parametrize("name", ["#1", "?", ".", "/", "Tom?x", "Tom & Jerry"])
def test_a_name_that_the_sdk_garbles_deletes_nobody(service, name):
    service.subjects.add("Tom")
    assert "code" in service.subjects.delete(name)
    assert not service.faces.delete_all(name).get("deleted")
    assert service.names() == ["Tom"]


def test_a_name_that_the_sdk_cuts_short_enrolls_nobody(service):
    assert "%26" in service.faces.add(ANN, "Tom & Jerry")["message"]
    assert service.faces.add(ANN, "Tom %26 Jerry")["subject"] == "Tom & Jerry"


def test_recognize(service):
    service.add("Ann", ANN)
    service.add("Bob", BOB)
    options = {
        "limit": 0,
        "prediction_count": 2,
        "det_prob_threshold": 0.8,
        "face_plugins": "age,gender,landmarks,mask,calculator",
        "status": True,
    }
    reply = service.recognition.recognize(BOB, options)
    (face,) = reply["result"]
    assert face.keys() == {"box", "subjects", "landmarks", "embedding", "execution_time"}
    assert reply["plugins_versions"].keys() == face["execution_time"].keys() == {"detector", "calculator"}
    first, second = face["subjects"]
    assert (first["subject"], second["subject"]) == ("Bob", "Ann")
    assert 1 >= first["similarity"] >= 0.9
    assert 0.4 > second["similarity"] >= 0

    plain = service.recognition.recognize(STRANGER)
    assert plain.keys() == {"result"}
    assert plain["result"][0].keys() == {"box", "subjects"}
    (candidate,) = plain["result"][0]["subjects"]
    assert candidate["similarity"] < 0.4


def test_verify_against_an_example(service):
    example = service.add("Ann", ANN)
    result = service.faces.verify(orl_photo((1, 1), (4, 1)), example, {"status": True})["result"]
    left, right = sorted(result, key=lambda face: face["box"]["x_min"])
    assert left["subject"] == right["subject"] == "Ann"
    assert left["similarity"] >= 0.6
    assert right["similarity"] < 0.4


def test_verify_two_images(service):
    (result,) = service.verification.verify(ANN, orl_photo((4, 1), (1, 1)), {"status": True})["result"]
    assert result.keys() == {"source_image_face", "face_matches", "plugins_versions"}
    assert result["source_image_face"]["box"] == service.detection.detect(ANN)["result"][0]["box"]
    left, right = sorted(result["face_matches"], key=lambda face: face["box"]["x_min"])
    assert left["similarity"] < 0.4
    assert right["similarity"] >= 0.6
    assert service.verification.verify(orl_photo((1, 1), (2, 1)), ANN, {"limit": 1})["code"] == 31


def test_detect(service):
    group = orl_photo((1, 1), (2, 1), (1, 3))
    faces = service.detection.detect(group, {"face_plugins": "landmarks,calculator"})["result"]
    assert service.detection.detect(group, {"limit": 1}) == {"result": [{"box": faces[0]["box"]}]}
    for face in faces:
        box = face["box"]
        left_eye, right_eye, nose, left_lip, right_lip = face["landmarks"]
        assert box["x_min"] < left_eye[0] < nose[0] < right_eye[0] < box["x_max"]
        assert box["y_min"] < left_eye[1] < nose[1] < min(left_lip[1], right_lip[1]) < box["y_max"]
    ann, bob, ann_again = np.array([f["embedding"] for f in sorted(faces, key=lambda f: f["box"]["x_min"])])
    assert ann @ ann == pytest.approx(1, abs=1e-3)
    assert ann @ ann_again > ann @ bob


def test_a_dozen_people_with_four_photos_each_are_named_with_no_training(sqlite_server):
    service = Service(sqlite_server, auto_train=False)
    people = sorted(shared("photos/yale").iterdir())
    probes = []
    for person in people[:12]:
        photos = sorted(person.iterdir())
        probes += photos[4:]
        for photo in photos[:4]:
            assert service.faces.add(photo.read_bytes(), person.name)["subject"] == person.name

    def name_of(photo):
        faces = service.recognition.recognize(photo.read_bytes()).get("result", [])
        return next(
            (f["subjects"][0]["subject"] for f in faces if f["subjects"][0]["similarity"] >= 0.6), None
        )

    answers = [(name_of(photo), photo.parent.name) for photo in probes]
    right = sum(name == truth for name, truth in answers)
    wrong = sum(name not in (None, truth) for name, truth in answers)
    strangers = [name_of(photo) for person in people[12:] for photo in person.iterdir()]
    named = len(strangers) - strangers.count(None)
    print(f"{right} of {len(probes)} named, {wrong} misnamed; {named} of {len(strangers)} strangers named")
    assert right >= 0.8 * len(probes)
    assert wrong + named <= 0.03 * (len(probes) + len(strangers))
