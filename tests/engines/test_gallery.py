import numpy as np
import pytest

from tests.engines.faces import (
    ALL_PHOTOS,
    FIRST_HALF,
    SECOND_HALF,
    gallery_of,
    names,
    orl_set,
    prepared,
    untrained,
)
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.gallery import Gallery

STRANGERS = range(21, 41)


@pytest.fixture(scope="module")
def twenty():
    return gallery_of(orl_set(range(1, 21), FIRST_HALF))


def face(person, photo):
    return orl_set([person], [photo]).prepared


def ids(*values):
    return np.array(values, np.int64)


def test_an_empty_gallery_knows_nobody():
    gallery = Gallery(*untrained())
    (answer,) = gallery.identify(face(1, 1), 0.01, 5, explain=True)
    assert (answer.decision, answer.score, answer.candidates, answer.explanation) == ("unknown", 0, (), None)
    assert not gallery.verify(face(1, 1), 1, 0.01).match
    assert gallery.rank(face(1, 1), 5)[0].shape == (1, 0)


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_an_untrained_gallery_names_its_people_and_few_strangers(size):
    strangers, named, false_matches = orl_set(STRANGERS, ALL_PHOTOS), [], []
    for first in range(1, 21, max(size, 2)):
        people = range(first, first + size)
        gallery, probes = gallery_of(orl_set(people, FIRST_HALF)), orl_set(people, SECOND_HALF)
        named.append(names(gallery, probes) == probes.subjects)
        false_matches.append(names(gallery, strangers) >= 0)
    assert np.mean(named) > 0.5
    assert np.mean(false_matches) <= 0.015


def test_one_person_with_many_photos_attracts_no_strangers():
    data = orl_set(range(1, 21), ALL_PHOTOS)
    kept = (data.subjects == 1) | (np.arange(200) % 10 <= data.subjects % 3)
    gallery = gallery_of(data[kept])
    assert np.mean(names(gallery, orl_set(STRANGERS, ALL_PHOTOS)) == 1) <= 0.01


def test_a_looser_rate_lowers_the_threshold_and_names_more(twenty):
    rates, strangers = (0.0001, 0.01, 0.5), orl_set(STRANGERS, FIRST_HALF)
    thresholds = [twenty.identify(face(1, 6), rate, 1)[0].threshold for rate in rates]
    assert 1 > thresholds[0] > thresholds[1] > thresholds[2] > 0
    shares = [np.mean(names(twenty, strangers, rate) >= 0) for rate in rates]
    assert shares[0] == 0
    assert 0.05 < shares[2] < 0.6


def test_candidates_are_distinct_best_first_and_agree_with_the_decision(twenty):
    for row in orl_set(range(15, 26), [7]).prepared[:, None]:
        (answer,) = twenty.identify(row, 0.01, 100)
        scores = [candidate.score for candidate in answer.candidates]
        assert sorted(candidate.subject for candidate in answer.candidates) == list(range(1, 21))
        assert scores == sorted(scores, reverse=True)
        assert 0 < scores[-1] <= scores[0] == answer.score < 1
        assert (answer.decision != "unknown") == (answer.score >= answer.threshold)


def test_rank_gives_what_identify_gives(twenty):
    probes = orl_set(range(18, 24), [8]).prepared
    for row, subjects, scores, threshold in zip(probes[:, None], *twenty.rank(probes, 3), strict=True):
        (answer,) = twenty.identify(row, 0.01, 3)
        assert [(c.subject, c.score) for c in answer.candidates] == list(zip(subjects, scores, strict=True))
        assert answer.threshold == threshold


@pytest.mark.parametrize("others", [0, 1, 12])
def test_one_person_under_two_names_is_ambiguous(others):
    data = orl_set(range(1, others + 2), [1, 2, 3])
    gallery = gallery_of(data)
    gallery.add(ids(900, 901, 902), ids(99, 99, 99), gallery.model.project(data.prepared[:3]))
    (answer,) = gallery.identify(data.prepared[:1], 0.01, 2)
    assert answer.decision == "ambiguous"
    assert {candidate.subject for candidate in answer.candidates} == {1, 99}


def test_only_the_better_of_two_faces_in_a_photo_gets_the_name(twenty):
    photo = np.concatenate([face(2, 6), face(2, 1), face(3, 1)])
    assert twenty.identify(photo[:1], 0.01, 1)[0].decision == "match"
    assert [answer.decision for answer in twenty.identify(photo, 0.01, 1)] == ["ambiguous", "match", "match"]


def test_an_explanation_shows_the_closest_face_and_every_vote(twenty):
    (answer,) = twenty.identify(face(3, 4), 0.01, 20, explain=True)
    first, second, *_ = answer.candidates
    assert answer.explanation.closest_face == 13
    assert answer.explanation.margin == first.score - second.score
    assert sum(candidate.votes for candidate in answer.candidates) == len(answer.explanation.patches)
    assert first.votes == sum(patch.subject == 3 for patch in answer.explanation.patches) > second.votes


@pytest.mark.parametrize("value", [0, 128, 255])
def test_a_blank_face_is_unknown(twenty, value):
    (answer,) = twenty.identify(prepared([np.full((32, 32), value, np.uint8)]), 0.01, 1)
    assert answer.decision == "unknown"
    assert 0 < answer.score < 1


def test_verification_accepts_true_claims_and_few_false_ones(twenty):
    def accepted(data, claims):
        pairs = zip(data.prepared[:, None], claims.tolist(), strict=True)
        return np.mean([twenty.verify(row, claim, 0.01).match for row, claim in pairs])

    members, strangers = orl_set(range(1, 21), SECOND_HALF), orl_set(STRANGERS, ALL_PHOTOS)
    assert accepted(members, members.subjects) > 0.7
    assert accepted(members, members.subjects % 20 + 1) <= 0.015
    assert accepted(strangers, np.arange(200) % 20 + 1) <= 0.015
    assert twenty.verify(np.concatenate([face(30, 1), face(2, 1)]), 2, 0.01).match
    assert not twenty.verify(face(30, 1), 30, 0.01).match


def test_comparison_is_symmetric_and_ignores_the_gallery(twenty):
    empty, a, b = Gallery(*untrained()), face(1, 1), face(1, 3)
    assert empty.compare(a, b, 0.01) == twenty.compare(b, a, 0.01)


def test_comparison_holds_the_rate():
    gallery, others = Gallery(*untrained()), orl_set(range(1, 41), [2]).prepared
    firsts = orl_set(range(1, 41), [1]).prepared
    matches = np.array(
        [[verdict.match for verdict in gallery.compare(a, others, 0.01)] for a in firsts[:, None]]
    )
    assert matches.diagonal().mean() > 0.5
    assert matches[~np.eye(40, dtype=bool)].mean() <= 0.015


@pytest.fixture(scope="module")
def crowd():
    """Vectors of ORL's people, then of 700 more who are spliced together from theirs."""
    data = orl_set(range(1, 41), [1, 2, 3])
    vectors = untrained()[0].project(data.prepared)
    pieces = np.array_split(vectors, vectors.shape[1] // 64, axis=1)
    rng = np.random.default_rng(0)
    spliced = np.hstack([piece[rng.integers(len(piece), size=700)] for piece in pieces])
    return np.append(data.subjects, 100 + np.arange(700)), np.concatenate([vectors, spliced])


def test_the_shortlist_finds_what_exhaustive_voting_finds(crowd):
    subjects, vectors = crowd
    gallery, probes = Gallery(*untrained()), orl_set(range(1, 41), [6, 7]).prepared
    gallery.add(np.arange(len(subjects)), subjects, vectors)
    assert np.mean(gallery.rank(probes, 1)[0][:, 0] == gallery.exhaustive(probes)) > 0.98


def test_answers_depend_on_the_live_faces_and_not_on_their_history(crowd):
    subjects, vectors = crowd
    faces, probes = np.arange(len(subjects)), orl_set(range(1, 11), [9]).prepared
    plain, winding, rng = Gallery(*untrained()), Gallery(*untrained()), np.random.default_rng(1)
    plain.add(faces, subjects, vectors)
    winding.add(faces[:300] + 5000, subjects[::-1][:300] + 300, vectors[:300])
    winding.add(faces[:200], subjects[200:400], vectors[200:400])
    for batch in np.array_split(rng.permutation(faces), 7):
        winding.identify(probes[:1], 0.01, 1)
        winding.add(batch, subjects[batch], vectors[batch])
    winding.remove(faces + 5000)
    assert len(winding) == len(plain) == len(faces)
    assert winding.identify(probes, 0.01, 5, explain=True) == plain.identify(probes, 0.01, 5, explain=True)


def test_a_removed_subject_is_never_a_candidate():
    gallery = gallery_of(orl_set(range(1, 4), [1, 2]))
    before = gallery.nbytes
    gallery.remove(ids(0, 1, 1, 777))
    assert (len(gallery), gallery.nbytes < before) == (4, True)
    assert {candidate.subject for candidate in gallery.identify(face(1, 1), 0.01, 5)[0].candidates} == {2, 3}


def test_a_calibration_survives_its_arrays():
    calibration = untrained()[1]
    assert Calibration.load(calibration.arrays()) == calibration
