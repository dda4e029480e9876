import numpy as np
import pytest

from volterrafaces.core.sketches import compress, nearest
from volterrafaces.core.tails import Tail, deviate, expected_deviate
from volterrafaces.gallery.scores import chance_of, score_of


@pytest.mark.parametrize(("count", "place"), [(1, 1), (2, 1), (5, 1), (20, 1), (20, 4)])
def test_the_expected_deviate_matches_a_simulation(count, place):
    values = np.sort(np.random.default_rng(0).normal(size=(50_000, count)), axis=1)
    assert expected_deviate(count, place) == pytest.approx(values[:, -place].mean(), abs=0.04)


@pytest.mark.parametrize("bend", [0, 0.2])
@pytest.mark.parametrize("chance", [0.9, 0.5, 0.01, 1e-9])
def test_a_level_is_reached_with_its_chance(bend, chance):
    tail = Tail(0.1, 0.05, bend)
    assert tail.chance(tail.level(deviate(chance))) == pytest.approx(chance)


def test_scores_rise_with_rarity_and_give_their_chance_back():
    chances = [1e6, 1, 0.01, 1e-8, Tail(0, 1, 0).chance(1e9)]
    scores = [score_of(chance) for chance in chances]
    assert 0 < scores[0] < scores[1] < scores[2] == 0.5 < scores[3] < scores[4] < 1
    assert [chance_of(score) for score in scores] == pytest.approx(chances)


@pytest.mark.parametrize("length", [128, 500])
def test_sketches_find_the_nearest_rows_and_break_ties_by_id(length):
    rng = np.random.default_rng(0)
    sketches = rng.normal(size=(400, length))
    sketches[[7, 300]] = sketches[50]
    bits, codes = map(np.stack, zip(*map(compress, sketches), strict=True))
    probe = sketches[50] + rng.normal(size=length)
    assert nearest(probe, bits, codes, 1000 - np.arange(400), count=2, pool=20).tolist() == [700, 950]
