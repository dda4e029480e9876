"""Grouping and searching faces that have no names."""

import cv2
import numpy as np
import pytest

import volterrafaces as vf
from scripts.harness.data import orl_photo, orl_pixels
from scripts.harness.networks import network_files
from volterrafaces.core.voting import unit_length
from volterrafaces.imaging.types import FaceImage
from volterrafaces.sorting.grouping import Grouping


def signatures(vectors, weakness=0.0):
    vectors = unit_length(np.asarray(vectors, np.float32))
    return np.column_stack([vectors, np.broadcast_to(weakness, len(vectors))])


def placed(rows, labels=None, new=None):
    grouping = Grouping(rows, np.arange(len(rows)) if labels is None else labels)
    list(grouping.place(np.arange(len(rows)) if new is None else new, 0.5))
    return grouping


def sets(grouping):
    return {frozenset(rows.tolist()) for rows in grouping.groups()}


def test_people_are_found_whole_at_once_or_in_instalments():
    rng = np.random.default_rng(0)
    people = rng.permutation(np.r_[np.zeros(700, int), np.arange(1, 101).repeat(4), np.arange(101, 301)])
    rows = signatures(rng.normal(size=(301, 128))[people] + 0.5 * rng.normal(size=(len(people), 128)))
    truth = {frozenset(np.flatnonzero(people == person).tolist()) for person in range(301)}
    whole = placed(rows)
    assert sets(whole) == truth
    assert len(whole.groups()[0]) == 700
    later = np.arange(1200, len(rows))
    assert sets(placed(rows, np.r_[placed(rows[:1200]).labels, later], later)) == truth


def test_one_face_that_is_like_two_people_does_not_join_them():
    ada, bob = [1, 0], [0.4, 0.917]
    rows = signatures([ada] * 5 + [bob] * 5 + [np.add(ada, bob)])
    grouping = placed(rows, np.r_[[0] * 5, [5] * 5, 10], np.array([10]))
    assert [len(group) for group in grouping.groups()] == [6, 5]
    assert grouping.groups()[0][-1] == 10


def test_a_weak_face_may_join_a_good_one_but_not_another_as_weak():
    pair = [[1, 0], [0.6, 0.8]]
    assert len(placed(signatures(pair, [0.5, 0])).groups()) == 1
    assert len(placed(signatures(pair, 0.5)).groups()) == 2


@pytest.mark.slow
def test_a_recognizer_groups_and_searches_photos(tmp_path):
    recognizer = vf.Recognizer("hybrid", models_dir=network_files())
    assert recognizer.group([]) == []
    photos = [orl_photo((5, 1), (22, 1)), orl_photo((5, 2)), orl_photo((22, 2)), orl_photo((5, 4), (13, 1))]
    recognizer.enroll("22", orl_photo((22, 3)), display_name="Bob", reference="bob.png", metadata={"year": 1})
    recognizer.save(tmp_path / "saved")
    recognizer = vf.Recognizer.load(tmp_path / "saved", models_dir=network_files())

    groups = recognizer.group(iter(photos))
    assert [sorted(face.position for face in group) for group in groups] == [[0, 1, 3], [0, 2], [3]]
    assert [group.suggestion and group.suggestion.subject for group in groups] == [None, "22", None]
    found = [face for face in recognizer.search(orl_photo((22, 4)), photos) if face.match]
    assert {(face.reference, face.position) for face in found} == {("bob.png", None), (None, 0), (None, 2)}
    assert recognizer.search(photos[2])[0].metadata == {"year": 1}
    assert recognizer.identify(photos[2])[0].display_name == "Bob"
    with pytest.raises(vf.ProductError, match="Image 1"):
        recognizer.group([photos[1], b"text"])


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["hybrid", "volterra"])
def test_blurred_faces_join_no_two_people(engine):
    signer = vf.Recognizer(engine, framing="crops", models_dir=network_files()).signer
    rows = signer.sign(
        [FaceImage(cv2.GaussianBlur(orl_pixels(person, 1), (0, 0), 4)) for person in range(1, 41)]
    )
    grouping = Grouping(rows, np.arange(40))
    list(grouping.place(np.arange(40), signer.threshold(40)))
    assert len(grouping.groups()) == 40
