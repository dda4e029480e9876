import pytest

from tests.imaging.scenes import holds, scene
from volterrafaces import Recognizer
from volterrafaces.errors import InvalidError

MAIN = (3, 230, 90, 180)


@pytest.fixture
def recognizer(models_dir):
    return Recognizer("volterra", models_dir=models_dir)


def test_faces_come_largest_first_and_can_be_picked(recognizer):
    photo = scene(640, 400, [(1, 270, 130, 100), (3, 20, 20, 180)])
    large, small = recognizer.detect(photo)
    assert large.box.width > small.box.width
    assert recognizer.enroll("Ada", photo, pick="largest").box == large.box
    assert recognizer.enroll("Bob", photo, pick="central").box == small.box


def test_small_bystanders_do_not_stop_an_enrollment_or_a_comparison(recognizer):
    photo = scene(640, 400, [MAIN, (1, 30, 60, 85), (5, 520, 200, 85)])
    assert len(recognizer.identify(photo)) == 3
    assert holds(recognizer.enroll("Ada", photo).box, 320, 220)
    assert recognizer.compare(photo, scene(640, 400, [MAIN])).match


@pytest.mark.parametrize(
    "heads",
    [[MAIN, (1, 30, 90, 160)], [(3, 20, 20, 180), (1, 270, 130, 110)]],
    ids=["a companion", "a smaller face in the middle"],
)
def test_a_face_that_may_be_the_one_meant_is_no_bystander(recognizer, heads):
    with pytest.raises(InvalidError, match="shows 2 faces"):
        recognizer.enroll("Ada", scene(640, 400, heads))
