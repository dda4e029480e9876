from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts.harness.data import orl, orl_photo
from volterrafaces import Recognizer
from volterrafaces.errors import UnreadableError


@pytest.fixture
def recognizer():
    recognizer = Recognizer("volterra", framing="crops")
    for person in range(1, 9):
        recognizer.enroll(f"s{person}", orl(person, 1))
    return recognizer


def test_a_refused_image_gives_its_error_in_its_place(recognizer):
    images = [orl(1, 2), b"no image", orl(2, 2)]
    first, refusal, last = recognizer.identify_each(images)
    assert (first, refusal.code, last) == (
        recognizer.identify(images[0]),
        "not_an_image",
        recognizer.identify(images[2]),
    )
    answers = recognizer.identify_all(images)
    assert next(answers) == first
    with pytest.raises(UnreadableError):
        next(answers)


@pytest.mark.slow
def test_a_person_is_named_once_a_photo_and_not_once_a_batch():
    recognizer = Recognizer("volterra")
    recognizer.enroll("Ada", orl_photo((5, 1)))
    answers = recognizer.identify_all([orl_photo((5, 1)), orl_photo((5, 1), (5, 1)), orl_photo((5, 1))])
    assert [sorted(face.decision for face in faces) for faces in answers] == [
        ["match"],
        ["ambiguous", "match"],
        ["match"],
    ]


def test_a_question_is_answered_while_another_is_open_and_a_change_waits_for_it(recognizer):
    with ThreadPoolExecutor(1) as other:
        with recognizer.store.gallery() as gallery:
            assert other.submit(recognizer.identify, orl(1, 1)).result(60)[0].subject == "s1"
            removal = other.submit(recognizer.remove, "s1")
            with pytest.raises(TimeoutError):
                removal.result(0.1)
            assert len(gallery) == 8
        assert removal.result(60) == 1
