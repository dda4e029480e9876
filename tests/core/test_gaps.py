import numpy as np
import pytest
from scipy.special import ndtri

from volterrafaces.core import gaps
from volterrafaces.core.sketches import compress, nearest


@pytest.mark.parametrize(("subjects", "expected"), gaps.NORMAL_GAPS.items())
def test_the_table_of_normal_gaps_matches_a_simulation(subjects, expected):
    uniform = np.random.default_rng(0).random((100_000, gaps.RIVALS + 1))
    largest = ndtri(np.cumprod(uniform ** (1 / (subjects - np.arange(gaps.RIVALS + 1))), axis=1))
    assert np.quantile(largest[:, 0] - largest[:, 1:].mean(axis=1), 0.99) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("count", [1, 2, 5, 20])
def test_expected_best_matches_a_simulation(count):
    best = np.random.default_rng(0).normal(size=(50_000, count)).max(axis=1)
    assert gaps.expected_best(count) == pytest.approx(best.mean(), abs=0.04)


def test_the_baseline_follows_strong_rivals_and_raises_weak_ones():
    assert gaps.baseline([9, 7, 5, 3, -100], floor=2) == 6
    assert 1 < gaps.baseline([1], floor=2) < 2


def test_an_exponential_tail_is_recovered_despite_wrong_labels():
    values = np.append(np.random.default_rng(0).exponential(2, 20_000), [1e6] * 5)
    assert gaps.fit_tail(values) == pytest.approx((2 * np.log(100), 2), rel=0.05)


def test_only_skewed_scores_get_a_power():
    normal = np.random.default_rng(0).normal(size=5000)
    assert gaps.normalising_power(normal) == 1
    assert gaps.normalising_power((normal + 4) ** 3) < 1


@pytest.mark.parametrize("length", [128, 500])
def test_sketches_find_the_nearest_rows_and_break_ties_by_id(length):
    rng = np.random.default_rng(0)
    sketches = rng.normal(size=(400, length))
    sketches[[7, 300]] = sketches[50]
    bits, codes = map(np.stack, zip(*map(compress, sketches), strict=True))
    probe = sketches[50] + rng.normal(size=length)
    assert nearest(probe, bits, codes, 1000 - np.arange(400), count=2, pool=20).tolist() == [700, 950]
