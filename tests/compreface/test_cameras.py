"""What double-take and Viseron do: their requests, and the pictures that cameras give them."""

import numpy as np
import pytest

from scripts.harness.api_client import ok
from scripts.harness.data import encode, orl, orl_photo, orl_pixels
from tests.compreface.clients import R, Service, failed
from tests.needs import shared

RECOGNIZE = f"{R}/recognize?face_plugins=undefined&det_prob_threshold=0.8"


def frame(face=None):
    """One camera's view of its room, with the (person, shot) in it."""
    room = (np.random.default_rng(0).integers(40, 200, (3, 4)).repeat(160, 0).repeat(160, 1)).astype(np.uint8)
    if face:
        room[100:324, 300:484] = orl_pixels(*face).repeat(2, 0).repeat(2, 1)
    return encode(room, "JPEG", quality=90)


def test_double_takes_three_requests(service_on_each_database):
    service = service_on_each_database
    (nobody,) = ok(service.upload(RECOGNIZE, frame((1, 1))))["result"]
    assert nobody["subjects"] == []

    # To remove one image, it deletes the subject and uploads the others again.
    for shots in ((1, 3, 4), (1, 3)):
        for shot in shots:
            assert ok(service.upload(f"{R}/faces?subject=ann", frame((1, shot))), 201)["subject"] == "ann"
        (face,) = ok(service.upload(RECOGNIZE, frame((1, 1))))["result"]
        assert face["subjects"][0]["subject"] == "ann"
        assert face["subjects"][0]["similarity"] >= 0.6
        box = face["box"]
        assert (box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"]) >= 10_000
        assert ok(service.upload(RECOGNIZE, frame((2, 1))))["result"][0]["subjects"][0]["similarity"] < 0.4
        assert failed(service.upload(RECOGNIZE, frame()), 400, 28) == "No face is found in the given image"

        assert ok(service.http.delete(f"{R}/faces?subject=ann")) == {"deleted": len(shots)}
        assert ok(service.upload(RECOGNIZE, frame((1, 1))))["result"][0]["subjects"] == []


def test_boxes_have_comprefaces_proportions_and_stay_inside_the_frame(service):
    (ours,) = ok(service.server.http.post("/v1/detect", content=frame((1, 1))))["faces"]
    (theirs,) = service.recognize(frame((1, 1)))
    box = theirs["box"]
    assert box["x_max"] - box["x_min"] == pytest.approx(1.35 * ours["box"]["width"], abs=1)
    assert box["y_max"] - box["y_min"] == pytest.approx(1.5 * ours["box"]["height"], abs=1)
    box = service.recognize(orl(1, 1))[0]["box"]
    assert 0 <= box["x_min"] < box["x_max"] <= 92
    assert 0 <= box["y_min"] < box["y_max"] <= 112


def test_verifying_does_not_name_a_disabled_subject(service):
    path = f"{R}/faces/{service.add('ann', frame((1, 1)))}/verify"
    ok(service.collection.patch(f"/subjects/{service.collection.subject('ann')['id']}", enabled=False))
    (face,) = ok(service.upload(path, frame((1, 1))))["result"]
    assert "subject" not in face
    assert face["similarity"] < 0.4


def test_the_usual_detection_thresholds_drop_no_face_that_is_found(service):
    doubtful = 0
    for photo in sorted(shared("photos/yale").glob("*/*light")):
        found = ok(service.server.http.post("/v1/detect", content=photo.read_bytes()))["faces"]
        if found:
            assert len(service.recognize(photo.read_bytes(), det_prob_threshold=0.9)) == len(found)
            doubtful += found[0]["confidence"] < 0.8
    assert doubtful
    failed(service.upload(f"{R}/recognize", frame((1, 1)), det_prob_threshold=1), 400, 28)


def test_a_small_crop_may_come_first_and_frames_after_it(service):
    service.add("ann", orl(1, 1))
    service.add("bob", frame((2, 1)))
    assert service.collection.state()["framing"] == "photos"
    for image, name in ((frame((1, 1)), "ann"), (orl(2, 1), "bob")):
        assert service.best(image)["subject"] == name
        assert service.best(image)["similarity"] >= 0.6
    assert service.best(frame((4, 1)))["similarity"] < 0.4


def test_a_collection_of_crops_never_takes_a_frame_for_a_face(sqlite_server):
    service = Service(sqlite_server, framing="crops")
    service.collection.enroll_orl([1, 2, 3, 5])
    service.add("eve", frame((6, 1)))
    for image, name in ((orl(1, 1), "s1"), (frame((6, 1)), "eve")):
        assert service.best(image)["subject"] == name
        assert service.best(image)["similarity"] >= 0.6
    for stranger in range(7, 15):
        assert service.best(frame((stranger, 1)))["similarity"] < 0.4
    failed(service.upload(RECOGNIZE, frame()), 400, 28)


def test_without_detection_the_image_is_the_face(service):
    service.add("ann", frame((1, 1)))
    (face,) = service.recognize(orl(1, 1), detect_faces="false")
    assert face["box"] == {"probability": 1, "x_min": 0, "y_min": 0, "x_max": 92, "y_max": 112}
    assert face["subjects"][0]["similarity"] >= 0.6
    for faceless in (frame(), encode(np.zeros((1, 1), np.uint8))):
        assert service.best(faceless, detect_faces="false")["similarity"] < 0.4


def test_scores_follow_our_decisions_in_our_order(service):
    for person in (1, 2, 3):
        service.add(f"s{person}", orl_photo((person, 1)))
    # One person twice: only the better face gets the name.
    group = orl_photo((1, 1), (4, 1), (1, 1), (2, 1))
    ours = service.collection.identify(group)["faces"]
    assert sorted(face["decision"] for face in ours) == ["ambiguous", "match", "match", "unknown"]
    for face, theirs in zip(ours, service.recognize(group, prediction_count=500), strict=True):
        assert [each["subject"] for each in theirs["subjects"]] == [c["subject"] for c in face["candidates"]]
        first, *rest = similarities = [each["similarity"] for each in theirs["subjects"]]
        assert similarities == sorted(similarities, reverse=True)
        assert first >= 0.6 if face["decision"] == "match" else first < 0.4
        assert max(rest) < 0.4
