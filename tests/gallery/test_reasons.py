"""What an answer says of a face's quality, and of why it is no match."""

import numpy as np
import pytest

from scripts.harness.data import orl_photo, orl_pixels
from volterrafaces import Recognizer
from volterrafaces.imaging import damage
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.types import POOR, FaceImage

FLAWS = [damage.blurred, damage.tiny, damage.noisy, damage.dark, damage.masked, damage.in_sunglasses]


@pytest.fixture
def recognizer():
    recognizer = Recognizer("volterra")
    for person in range(1, 7):
        recognizer.enroll(f"s{person}", orl_photo((person, 1)))
    return recognizer


@pytest.mark.parametrize("flaw", FLAWS)
def test_each_flaw_lowers_the_quality(flaw):
    for person in (1, 2, 3):
        face = Recognizer("volterra").detect(orl_photo((person, 1)))[0].image
        assert 1 >= quality_of(face) > 0.8
        assert 0 <= quality_of(damage.damaged(face, flaw, 1)) < 0.8 * quality_of(face)


def test_a_smaller_crop_is_poorer():
    assert quality_of(FaceImage(orl_pixels(1, 1))) > quality_of(FaceImage(orl_pixels(1, 1)[::4, ::4])) > 0


def test_only_a_match_has_no_reason(recognizer):
    match, stranger = (recognizer.identify(orl_photo((person, 1)))[0] for person in (1, 30))
    assert (match.decision, match.reason) == ("match", None)
    assert (stranger.decision, stranger.reason) == ("unknown", "below_threshold")
    assert {face.reason for face in recognizer.identify(orl_photo((2, 1), (2, 1)))} == {None, "better_face"}
    assert recognizer.verify("s1", orl_photo((30, 1))).reason == "below_threshold"
    assert recognizer.compare(orl_photo((1, 1)), orl_photo((1, 1))).reason is None


def test_a_face_under_a_second_name_resembles_the_first_and_is_its_close_rival(recognizer):
    assert recognizer.enroll("s30", orl_photo((30, 1))).resembles is None
    assert recognizer.enroll("s1", orl_photo((1, 1), format="BMP")).resembles is None
    assert recognizer.enroll("twin", orl_photo((3, 1), format="BMP")).resembles.subject == "s3"
    (face,) = recognizer.identify(orl_photo((3, 1)))
    assert (face.decision, face.reason) == ("ambiguous", "close_rival")


def test_a_poor_probe_says_so_and_a_blank_one_scores_nothing():
    recognizer, blank = Recognizer("volterra", framing="crops"), np.full((112, 92), 99, np.uint8)
    assert recognizer.enroll("s1", orl_pixels(1, 1)).quality > POOR
    (face,) = recognizer.identify(damage.blurred(FaceImage(orl_pixels(2, 1)), 0.6))
    assert (face.decision, face.reason, 0 < face.quality < POOR) == ("unknown", "poor_quality", True)
    for answer in (recognizer.identify(blank)[0], recognizer.compare(blank, blank)):
        assert (answer.reason, answer.score) == ("poor_quality", 0)


def test_a_dismissed_finding_stays_away(recognizer, tmp_path):
    recognizer.train()
    first, *rest = recognizer.check()
    recognizer.dismiss(first)
    recognizer.save(tmp_path / "saved")
    again = Recognizer.load(tmp_path / "saved")
    again.train()
    assert again.check() == rest
    again.remove(rest[0].subject)
    assert again.check() == rest[1:]
