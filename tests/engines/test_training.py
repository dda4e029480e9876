import pickle
from functools import cache

import numpy as np
import pytest

from tests.engines.faces import ALL_PHOTOS, FIRST_HALF, SECOND_HALF, burst, engine, gallery_of, names, orl_set
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.volterra import VolterraEngine
from volterrafaces.training.report import Report
from volterrafaces.training.trainer import train
from volterrafaces.training.verdict import at_rate

PEOPLE, STRANGERS = range(1, 21), range(21, 41)
PAPERS = ["volterra-paper", "kdda-svm"]


@cache
def trained(name):
    data = orl_set(PEOPLE, FIRST_HALF, name)
    result = train(engine(name), data, 0.01)
    return result, gallery_of(data, result.model, result.calibration)


@pytest.mark.parametrize(("name", "least_named"), [("volterra", 0.85), *((name, 0.3) for name in PAPERS)])
def test_a_trained_gallery_names_its_people_and_few_strangers(name, least_named):
    gallery, members = trained(name)[1], orl_set(PEOPLE, SECOND_HALF, name)
    assert np.mean(names(gallery, members) == members.subjects) >= least_named
    # 200 faces of 20 people can only show that the rate is about right.
    assert np.mean(names(gallery, orl_set(STRANGERS, ALL_PHOTOS, name)) >= 0) <= 0.025


@pytest.mark.parametrize("name", PAPERS)
def test_the_papers_candidates_keep_their_order(name):
    model, calibration = trained(name)[0].model, trained(name)[0].calibration
    data, probes = orl_set(PEOPLE, FIRST_HALF, name), orl_set(range(15, 25), [7], name).prepared
    uneven = data[np.arange(100) % 5 <= data.subjects % 5]
    enrolled = Enrolled.grouped(model.project(uneven.prepared), uneven.subjects)
    subjects, order = enrolled.subjects, model.score(model.project(probes), enrolled, detailed=True).order
    found, scores, _ = gallery_of(uneven, model, calibration).rank(probes, 3)
    assert (found == subjects[order[:, :3]]).all()
    assert (np.diff(scores) <= 0).all()


def test_a_subject_that_the_model_cannot_name_is_no_candidate():
    result = trained("kdda-svm")[0]
    data = orl_set([1, 2, 30], [1, 2], "kdda-svm")
    gallery = gallery_of(data, result.model, result.calibration)
    assert set(gallery.rank(data.prepared, 5)[0].ravel()) == {1, 2}
    assert not gallery.verify(data.prepared[-1:], 30, 0.01).match


def test_the_report_gives_figures_with_sample_sizes_and_curves():
    report = trained("volterra")[0].report
    assert (report.learned, report.subjects, report.faces) == (True, 20, 100)
    assert f"{report.named.value:.0%}" in report.verdict
    for figure in (report.error, report.named, report.false_match_rate):
        assert figure.low <= figure.value <= figure.high
        assert 90 <= figure.samples <= 100
    assert report.cmc[0].found == pytest.approx(1 - report.error.value)
    (at_rate,) = (point for point in report.trade_off if point.rate == 0.01)
    assert (at_rate.named, at_rate.threshold) == (report.named.value, report.threshold)
    assert sum(report.histogram.strangers) == report.false_match_rate.samples
    assert Report.model_validate_json(report.model_dump_json()) == report


@pytest.mark.parametrize("name", ["volterra", *PAPERS])
@pytest.mark.parametrize(("people", "photos"), [(0, 0), (1, 1), (1, 4), (2, 1), (2, 2), (3, 2), (6, 1)])
def test_training_with_little_succeeds_and_says_what_it_could_not_measure(name, people, photos):
    data = orl_set(range(1, max(people, 1) + 1), range(1, max(photos, 1) + 1), name)
    data = data[: people * photos]
    result = train(engine(name), data, 0.01)
    assert (result.report.error, result.report.false_match_rate, result.report.cmc) == (None, None, [])
    assert sum("too small" in note for note in result.report.notes) == 2
    assert all(np.isfinite(array).all() for array in result.calibration.arrays().values())
    assert result.calibration.crowd.spread > 0
    assert people > 1 or not result.learned


def test_training_depends_neither_on_ids_nor_on_where_the_folds_run():
    def elsewhere(work, items):
        return [pickle.loads(pickle.dumps(work))(pickle.loads(pickle.dumps(item))) for item in items]

    data, shares = orl_set(range(1, 7), [1, 2, 3]), []
    here = train(engine(), data, 0.01, progress=shares.append)
    there = train(engine(), TrainingSet(data.prepared, 900 - 7 * data.subjects), 0.01, map=elsewhere)
    assert here.report == there.report
    assert vars(here.calibration.crowd) == pytest.approx(vars(there.calibration.crowd))
    assert shares == sorted(shares)
    assert (len(shares) > 8, shares[-1]) == (True, 1)


def test_a_burst_is_held_out_as_one_and_proves_nothing():
    result = train(engine(), burst(range(1, 13), 1, frames=6), 0.01)
    assert result.report.error is None
    assert {finding.subject for finding in result.findings if finding.kind == "needs_photos"} == set(
        range(1, 13)
    )


class ForgetfulEngine(VolterraEngine):
    """Its fits keep one dimension of each patch."""

    def fit(self, data, map=map, progress=None):
        arrays = dict(self.starter().arrays())
        for name in arrays:
            if name.startswith("bases"):
                arrays[name] = np.ones_like(arrays[name])
        return self.load(arrays)

    def refit(self, like, data, map=map):
        return like


def test_a_fit_that_is_clearly_worse_loses_to_the_starter():
    forgetful = ForgetfulEngine(engine().options, "crops")
    result = train(forgetful, orl_set(PEOPLE, FIRST_HALF), 0.01)
    assert not result.learned
    assert result.report.error.value < 0.15
    assert any("clearly better" in note for note in result.report.notes)


def test_a_poor_result_points_to_the_hybrid_engine():
    data = orl_set(range(1, 9), [1, 2, 3])
    shuffled = TrainingSet(data.prepared, np.random.default_rng(0).permutation(data.subjects))
    assert "hybrid" in train(engine(), shuffled, 0.01).report.advice


def test_the_check_finds_swapped_labels_and_their_right_subjects():
    data = orl_set(range(1, 41), ALL_PHOTOS)
    pairs, labels = np.random.default_rng(5).permutation(400)[:20].reshape(10, 2), data.subjects.copy()
    labels[pairs] = labels[pairs[:, ::-1]]
    wrong = set(np.flatnonzero(labels != data.subjects).tolist())
    findings = train(engine(), TrainingSet(data.prepared, labels), 0.01).findings
    flagged = {finding.row: finding.other_subject for finding in findings if finding.kind == "mislabelled"}
    assert sum(flagged.get(row) == data.subjects[row] for row in wrong) >= 0.9 * len(wrong)
    assert len(flagged.keys() - wrong) <= 0.02 * (400 - len(wrong))
    assert not any(finding.kind == "same_person" for finding in findings)


def test_the_check_finds_strangers_under_members_names():
    data = orl_set(range(1, 26), FIRST_HALF)
    kept = (data.subjects <= 20) | (np.arange(125) % 5 == 0)
    labels = np.where(data.subjects > 20, data.subjects - 20, data.subjects)[kept]
    findings = train(engine(), TrainingSet(data.prepared[kept], labels), 0.01).findings
    flagged = {finding.row for finding in findings} - {None}
    assert len(flagged & set(range(100, 105))) >= 4
    assert len(flagged) <= 7


def test_the_report_follows_a_new_rate_and_says_what_it_means():
    report = trained("volterra")[0].report
    strict, loose = (at_rate(report, rate, "crops") for rate in (0.0001, 0.3))
    assert strict.threshold > report.threshold > loose.threshold
    assert strict.named.value < report.named.value <= loose.named.value
    assert strict.false_match_rate.value < loose.false_match_rate.value
    assert f"{loose.named.value:.0%}" in loose.verdict
    assert "too few to confirm the 0.01%" in strict.verdict
    assert "hybrid" in at_rate(report, 0.01, "photos").advice


def test_one_person_under_two_names_is_found_and_spoils_no_threshold():
    data = orl_set(PEOPLE, range(1, 7))
    labels = np.where((data.subjects == 2) & (np.arange(120) % 2 == 0), 99, data.subjects)
    result = train(engine(), TrainingSet(data.prepared, labels), 0.01)
    twins = [{f.subject, f.other_subject} for f in result.findings if f.kind == "same_person"]
    assert twins == [{2, 99}]
    assert result.calibration.crowd.spread < 1.2 * trained("volterra")[0].calibration.crowd.spread
