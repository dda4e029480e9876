"""The library, with no server."""

import dataclasses
import io
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import volterrafaces as vf
from scripts.harness.data import encode, orl, orl_photo, orl_pixels

PEOPLE = {"Ada": 5, "Bob": 2, "Cy": 7}
NOISE = np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)


def photos():
    recognizer = vf.Recognizer()
    for name, person in PEOPLE.items():
        for shot in (1, 2, 3):
            recognizer.enroll(name, orl_photo((person, shot)))
    return recognizer


def crops(people=range(1, 7), engine="volterra"):
    recognizer = vf.Recognizer(engine, framing="crops")
    for person in people:
        for shot in (1, 2, 3):
            recognizer.enroll(f"s{person}", orl(person, shot))
    return recognizer


def refusal(call, *arguments, **options):
    with pytest.raises(vf.ProductError) as caught:
        call(*arguments, **options)
    return caught.value.code


@pytest.fixture(scope="module")
def recognizer():
    return photos()


def test_members_are_named_and_a_stranger_is_unknown(recognizer):
    faces = sorted(recognizer.identify(orl_photo((5, 4), (22, 1))), key=lambda face: face.box.x)
    assert [(face.decision, face.subject) for face in faces] == [("match", "Ada"), ("unknown", None)]
    assert not recognizer.identify(np.full((300, 300), 90, np.uint8))


def test_every_kind_of_image_gives_the_same_answer(recognizer, tmp_path):
    data, path = orl_photo((5, 4)), tmp_path / "who.png"
    path.write_bytes(data)
    picture = Image.open(path)
    kinds = [path, str(path), picture, np.asarray(picture), np.asarray(picture.convert("RGB"))]
    assert [recognizer.identify(kind) for kind in kinds] == [recognizer.identify(data)] * len(kinds)


def test_answers_are_frozen_brief_and_drawn_in_a_notebook(recognizer):
    answer = recognizer.identify(orl_photo((5, 4)), explain=True)
    assert "subject='Ada'" in repr(answer)
    assert len(repr(answer)) < 250
    assert Image.open(io.BytesIO(answer._repr_jpeg_())).size == (264, 304)
    with pytest.raises(dataclasses.FrozenInstanceError):
        answer[0].subject = "Bob"


def test_a_verdict_is_true_only_for_a_match(recognizer):
    assert recognizer.verify(" Ada", orl_photo((5, 4)))
    assert not recognizer.verify("Ada", orl_photo((22, 1)))
    assert recognizer.compare(orl_photo((5, 1)), orl_photo((22, 1), (5, 2)))
    assert not recognizer.compare(orl_photo((5, 1)), orl_photo((22, 1)))
    assert not vf.Recognizer(framing="crops").compare(NOISE, NOISE)
    assert refusal(recognizer.verify, "Nobody", orl_photo((5, 4))) == "subject_not_found"


def test_embeddings_are_unit_vectors_that_are_closer_for_one_person(recognizer):
    ada, again, bob = (recognizer.embed(orl_photo(face))[0] for face in ((5, 1), (5, 2), (2, 1)))
    assert ada @ ada == pytest.approx(1, abs=1e-3)
    assert ada @ again > ada @ bob


def test_a_rate_may_be_made_stricter_for_one_question_but_not_looser(recognizer):
    faces = recognizer.detect(orl_photo((5, 4)))
    assert (
        recognizer.identify(faces, false_match_rate=1e-4)[0].threshold
        > recognizer.identify(faces)[0].threshold
    )
    assert refusal(recognizer.identify, faces, false_match_rate=0.3) == "rate_too_loose"


@pytest.mark.parametrize(
    "settings", [{"engine": "none"}, {"framing": "crop"}, {"false_match_rate": 5}, {"options": {"no": 1}}]
)
def test_bad_settings_are_refused_at_once(settings):
    assert refusal(vf.Recognizer, **settings) in ("unknown_engine", "invalid_request", "invalid_options")


def test_a_group_photo_gives_each_person_their_own_face():
    recognizer, group = vf.Recognizer(), orl_photo((5, 1), (2, 1))
    assert refusal(recognizer.enroll, "Ada", group) == "multiple_faces"
    left, right = sorted((face.box for face in recognizer.detect(group)), key=lambda box: box.x)
    ada = recognizer.enroll("Ada", group, box=left)
    recognizer.enroll("Bob", group, box=(right.x, right.y, right.width, right.height))
    assert recognizer.enroll("Ada", group, box=left) == dataclasses.replace(ada, created=False)
    assert refusal(recognizer.enroll, "Cy", group, box=left) == "face_conflict"
    assert recognizer.subjects == ["Ada", "Bob"]
    assert recognizer.identify(orl_photo((2, 1)))[0].subject == "Bob"


def test_a_removed_face_or_subject_is_never_a_candidate_again():
    recognizer = crops([1, 2])
    extra = recognizer.enroll("s1", orl(9, 1))
    assert recognizer.identify(orl(9, 1))[0].subject == "s1"
    assert recognizer.remove("s1", extra.id) == 1
    assert recognizer.identify(orl(9, 1))[0].subject is None
    assert recognizer.remove("s2") == 3
    assert [each.subject for each in recognizer.identify(orl(2, 1))[0].candidates] == ["s1"]
    assert refusal(recognizer.remove, "s2") == "subject_not_found"
    recognizer.remove("s1")
    assert recognizer.identify(orl(1, 1))[0].candidates == ()
    assert refusal(recognizer.train) == "no_faces"


def test_threads_may_enroll_and_ask_at_once():
    recognizer = crops([])

    def enroll_and_ask(person):
        recognizer.enroll(f"s{person}", orl(person, 1))
        return recognizer.identify(orl(person, 1))[0].candidates[0].subject

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(enroll_and_ask, range(1, 21))) == [f"s{person}" for person in range(1, 21)]


def test_an_untrained_or_empty_recognizer_is_saved_privately_and_loads_whole(recognizer, tmp_path):
    path, probe = tmp_path / "faces", orl_photo((5, 4))
    for each in (recognizer, vf.Recognizer(false_match_rate=0.05)):
        each.save(path)
        loaded = vf.Recognizer.load(path)
        assert (repr(loaded), loaded.identify(probe)) == (repr(each), each.identify(probe))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["volterra", "volterra-paper", "kdda-svm"])
def test_a_trained_recognizer_loads_with_the_same_answers_and_goes_on(engine, tmp_path):
    recognizer = crops(engine=engine)
    assert recognizer.train().faces == 18
    recognizer.save(tmp_path / "faces")
    loaded = vf.Recognizer.load(tmp_path / "faces")
    assert loaded.identify(orl(3, 7), explain=True) == recognizer.identify(orl(3, 7), explain=True)
    assert not loaded.enroll("s1", orl(1, 1)).created
    loaded.enroll("new", orl(30, 1))
    loaded.train()
    assert [loaded.identify(orl(n, 1))[0].candidates[0].subject for n in (30, 2)] == ["new", "s2"]


@pytest.mark.slow
def test_a_saved_file_holds_nothing_of_a_removed_person(tmp_path):
    # This engine's model holds its training faces.
    recognizer, path = crops(engine="kdda-svm"), tmp_path / "faces"
    recognizer.train()
    recognizer.remove("s3")
    recognizer.save(path)
    assert orl_pixels(2, 1).tobytes() in path.read_bytes()
    assert orl_pixels(3, 1).tobytes() not in path.read_bytes()
    with np.load(path) as arrays:
        assert len(arrays["model/faces"]) == 15
        assert b'"s3"' not in arrays["manifest"].tobytes()


def test_a_file_that_is_not_a_whole_recognizer_is_refused(recognizer, tmp_path):
    path = tmp_path / "faces"
    recognizer.save(path)
    whole = path.read_bytes()
    with np.load(path) as arrays:
        newer = np.frombuffer(arrays["manifest"].tobytes().replace(b'"version":1', b'"version":9'), np.uint8)
    for data in (b"", encode(NOISE), whole[:-500], whole[:9000] + bytes(50) + whole[9050:]):
        path.write_bytes(data)
        assert refusal(vf.Recognizer.load, path) == "invalid_archive"
    np.savez(tmp_path / "newer.npz", manifest=newer)
    assert refusal(vf.Recognizer.load, tmp_path / "newer.npz") == "archive_too_new"


def test_a_detection_stands_for_its_image_when_one_face_is_chosen_or_enrolled():
    recognizer, alone, pair = vf.Recognizer(), orl_photo((1, 1)), orl_photo((2, 1), (3, 1))
    first = recognizer.enroll("ada", recognizer.detect(alone))
    assert recognizer.enroll("ada", alone).id == first.id
    both = recognizer.detect(pair)
    assert recognizer.enroll("bob", both, box=both[1].box).box == both[1].box
    assert recognizer.compare(both, pair, pick="largest").match
