"""Visits in the library, on sequences made from ORL's faces."""

import numpy as np
import pytest

from scripts.harness.data import orl_photo, orl_pixels
from scripts.harness.networks import network_files
from scripts.harness.sequences import Walker, film, orl_head, walker
from tests.needs import shared
from volterrafaces import ProductError, Recognizer
from volterrafaces.networks.sface import SFace
from volterrafaces.networks.yunet import YuNet
from volterrafaces.video.evidence import Evidence
from volterrafaces.video.judging import CERTAIN, Judge

pytestmark = pytest.mark.slow

ADA, BOB, STRANGER = 5, 2, 12
LEFT, MIDDLE, RIGHT = (0.2, 0.5, 130), (0.5, 0.5, 150), (0.8, 0.5, 130)


@pytest.fixture
def recognizer():
    known = Recognizer("hybrid", models_dir=network_files())
    known.enroll("Ada", orl_photo((ADA, 1)))
    known.enroll("Bob", orl_photo((BOB, 1)))
    return known


def spans(visits):
    return sorted((visit.first_frame, visit.last_frame, visit.subject or visit.decision) for visit in visits)


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_member_is_named_at_once_and_a_stranger_is_unknown_only_at_the_end(recognizer):
    walkers = [walker(ADA, range(12), LEFT, LEFT), walker(STRANGER, range(12), RIGHT, RIGHT)]
    decided = []
    visits = list(recognizer.watch(film(walkers), on_decision=decided.append))
    assert spans(visits) == [(0, 11, "Ada"), (0, 11, "unknown")]
    assert spans(decided) == [(0, 0, "Ada"), (0, 11, "unknown")]
    assert {(visit.start, visit.end) for visit in visits} == {(0, 1.1)}


def test_a_visit_spans_a_short_gap_and_other_poses_but_not_a_long_gap(recognizer):
    turning = Walker([orl_head(ADA, shot) for shot in range(2, 8)], range(12), hold=2, blur=2)
    frames = film([turning, walker(ADA, range(25, 30), RIGHT, LEFT), walker(ADA, range(70, 73))])
    assert spans(recognizer.watch(frames)) == [(0, 29, "Ada"), (70, 72, "Ada")]


@pytest.mark.parametrize("order", [1, -1], ids=["behind", "in front"])
def test_people_who_cross_keep_their_own_visits(recognizer, order):
    walkers = [walker(ADA, range(20), LEFT, RIGHT), walker(STRANGER, range(20), RIGHT, LEFT)]
    answers = []
    visits = list(recognizer.watch(film(walkers[::order]), on_frame=lambda _, seen: answers.append(seen)))
    assert spans(visits) == [(0, 19, "Ada"), (0, 19, "unknown")]
    assert [track.subject for track in sorted(answers[-1].tracks, key=lambda it: it.box.x)] == [None, "Ada"]


@pytest.mark.parametrize("engine", ["hybrid", "volterra"])
def test_a_name_does_not_pass_to_whoever_takes_the_same_place(engine):
    recognizer = Recognizer(engine, models_dir=network_files())
    recognizer.enroll("Ada", orl_photo((ADA, 2)))
    frames = film([walker(ADA, range(6), MIDDLE, MIDDLE), walker(BOB, range(6, 12), MIDDLE, MIDDLE)])
    assert spans(recognizer.watch(frames)) == [(0, 5, "Ada"), (6, 11, "unknown")]


def test_someone_who_shows_for_one_frame_beside_another_is_seen(recognizer):
    far_left, far_right = (0.15, 0.5, 100), (0.85, 0.5, 100)
    walkers = [walker(ADA, range(6), far_left, far_left), walker(BOB, range(3, 4), far_right, far_right)]
    assert spans(recognizer.watch(film(walkers))) == [(0, 5, "Ada"), (3, 3, "Bob")]


def test_one_person_is_not_named_twice_in_a_frame(recognizer):
    frames = film([walker(ADA, range(3), LEFT, LEFT), walker(ADA, range(3), RIGHT, RIGHT)])
    assert sorted(visit.decision for visit in recognizer.watch(frames)) == ["ambiguous", "match"]


def test_all_the_chances_of_a_stranger_who_waits_stay_within_the_rate(recognizer, monkeypatch):
    asked = calls_of(monkeypatch, Judge, "identify")
    waiting = Walker([orl_head(STRANGER, shot) for shot in range(1, 11)], range(60))
    assert spans(recognizer.watch(film([waiting]))) == [(0, 59, "unknown")]
    assert len(asked) > 8
    assert 0.5 < sum(share for *_, share in asked) <= 1


@pytest.mark.parametrize("looks", [2, 30, 10_000])
def test_the_shares_of_any_number_of_looks_make_one_whole(looks):
    evidence = Evidence(looks=looks)
    assert sum(map(evidence.share, range(1, looks + 1))) + evidence.last_share() == pytest.approx(1)


def test_one_frame_is_judged_as_a_photo_is(recognizer):
    photo = orl_photo((STRANGER, 1))
    (visit,), (face,) = recognizer.watch([photo]), recognizer.identify(photo)
    assert (visit.decision, visit.threshold, visit.box) == (face.decision, face.threshold, face.box)


def test_the_networks_rest_while_nothing_is_new(recognizer, monkeypatch):
    embedded, scanned = calls_of(monkeypatch, SFace, "embed"), calls_of(monkeypatch, YuNet, "scan")
    still = Walker([orl_head(STRANGER, 1)], range(100), MIDDLE, MIDDLE, sway=0)
    assert spans(recognizer.watch(film([still]))) == [(0, 99, "unknown")]
    assert len(embedded) == 1
    assert len(scanned) < 10
    assert spans(recognizer.watch(film([walker(ADA, range(40))]))) == [(0, 39, "Ada")]
    assert len(embedded) < 8


def test_a_face_that_changes_slowly_into_another_and_rests_loses_the_name(recognizer):
    first, last = (next(film([walker(who, range(1), MIDDLE, MIDDLE)])) for who in (ADA, 20))
    fading = [(first * (1 - share) + last * share).astype(np.uint8) for share in np.linspace(0, 1, 16)]
    visits = recognizer.watch([*fading, *[last] * 30], fps=25)
    assert [visit.subject for visit in visits] == ["Ada", None]


def test_two_members_who_look_alike_do_not_share_a_visit(recognizer, monkeypatch):
    monkeypatch.setattr(Judge, "likeness", lambda *_: CERTAIN)
    frames = film([walker(ADA, range(3), MIDDLE, MIDDLE), walker(BOB, range(3, 6), MIDDLE, MIDDLE)])
    assert spans(recognizer.watch(frames)) == [(0, 2, "Ada"), (3, 5, "Bob")]


def test_a_still_face_follows_enrollment_and_removal(recognizer):
    watcher, photo = recognizer.watcher(), orl_photo((STRANGER, 2))
    assert watcher.see(photo, 0).tracks[0].decision == "pending"
    recognizer.enroll("Cy", orl_photo((STRANGER, 1)))
    assert [visit.subject for visit in watcher.see(photo, 1).decided] == ["Cy"]
    recognizer.enroll("Di", orl_photo((20, 1)))
    assert watcher.see(photo, 2).decided == ()
    recognizer.remove("Cy")
    assert watcher.see(photo, 3).tracks[0].subject is None
    assert [(visit.decision, visit.withdrawn) for visit in watcher.finish().ended] == [("unknown", True)]


def test_a_break_in_the_source_starts_a_new_visit(recognizer):
    photo = orl_photo((ADA, 2))
    assert spans(recognizer.watch([photo, None, photo])) == [(0, 0, "Ada"), (1, 1, "Ada")]


def test_crops_are_frames_too():
    recognizer = Recognizer("hybrid", framing="crops", models_dir=network_files())
    recognizer.enroll("Ada", orl_pixels(ADA, 1))
    frames = [orl_pixels(person, shot) for person in (ADA, STRANGER) for shot in (2, 2, 3)]
    assert spans(recognizer.watch(frames)) == [(0, 2, "Ada"), (3, 5, "unknown")]


def test_the_built_in_detector_follows_faces_too():
    recognizer = Recognizer("volterra")
    recognizer.enroll("Ada", orl_photo((ADA, 2)))
    assert spans(recognizer.watch(film([walker(ADA, range(8))]))) == [(0, 7, "Ada")]


@pytest.mark.parametrize("options", [{"false_match_rate": 0.3}, {"fps": 0}])
def test_bad_options_are_refused_before_any_frame(recognizer, options):
    with pytest.raises(ProductError):
        recognizer.watch([], **options)


@pytest.mark.parametrize(
    ("clip", "people"),
    [("asl-help.mkv", 1), ("head-pose-face-detection-female.gif", 1), ("face-demographics-walking.gif", 2)],
)
def test_a_clip_has_one_visit_for_each_person(recognizer, clip, people):
    assert [visit.decision for visit in recognizer.watch(shared(f"video/{clip}"))] == ["unknown"] * people
