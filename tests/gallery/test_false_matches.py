"""The rate that is asked for is the rate that is got. benchmarks/answers.py measures it more finely."""

from functools import cache
from itertools import permutations
from statistics import mean

import numpy as np
import pytest

from scripts.harness.data import encode, orl, orl_pixels
from scripts.harness.people import images_of, photos, shuffled, split
from scripts.harness.sites import Site
from tests.needs import shared
from volterrafaces.imaging import damage
from volterrafaces.imaging.types import FaceImage

pytestmark = pytest.mark.slow
FLAWS = [damage.blurred, damage.tiny, damage.noisy, damage.dark, damage.masked]


@cache
def people(name):
    shared(f"photos/{name}")
    return photos(name)


def casual(count, each):
    return split(people("lfw"), list(people("lfw"))[:count], each, np.random.default_rng(0))


def passers_by():
    return images_of(people("lfw-strangers"), list(people("lfw-strangers"))[:150])


@cache
def poor(person, flaw):
    return encode(damage.damaged(FaceImage(orl_pixels(person, 1)), flaw, 0.3).pixels)


@cache
def trained_on_orl(engine):
    return Site(
        engine, {f"s{who}": [orl(who, shot) for shot in (1, 2, 3)] for who in range(1, 9)}, "crops"
    ).trained()


def test_one_photo_each_names_nine_in_ten_and_a_loose_rate_is_loose():
    gallery, probes = casual(40, 1)
    found = Site("hybrid", gallery).identify(shuffled(probes, np.random.default_rng(0))[:60], passers_by())
    assert found.rate == 0.001
    assert mean(found.members) >= 0.9
    assert found.false_matches() == 0
    assert 0.1 <= found.false_matches(0.2) <= 0.4


@pytest.mark.parametrize("flaw", FLAWS)
def test_poor_enrolled_faces_attract_no_poor_strangers(flaw):
    site = Site("volterra", {f"s{who}": [poor(who, flaw)] for who in (1, 2, 3)}, "crops")
    assert len(site.recognizer.subjects) == 3
    assert site.identify([], [poor(who, flaw) for who in range(4, 41)]).false_matches() == 0


@pytest.mark.parametrize("engine", ["volterra", "hybrid"])
def test_two_blurred_people_are_not_one(engine):
    blurred = [poor(who, damage.blurred) for who in range(21, 37)]
    found = trained_on_orl(engine).compare([], permutations(blurred, 2))
    assert found.false_matches() <= 2 * found.rate


def test_strangers_at_the_camera_of_a_few_members_are_not_named():
    yale = people("yale")
    local = split(yale, list(yale)[:3], 5, np.random.default_rng(0))[0]
    site = Site("volterra", local | casual(20, 5)[0]).trained()
    assert site.identify([], images_of(yale, list(yale)[3:])).false_matches() <= 0.02


def test_a_training_on_a_handful_of_faces_leaves_the_threshold_alone():
    site = Site("hybrid", casual(5, 1)[0])
    shipped = site.recognizer.store.fitted.calibration
    assert site.trained().recognizer.store.fitted.calibration == shipped


def test_five_people_are_too_few_to_loosen_the_threshold():
    assert Site("volterra", casual(5, 5)[0]).trained().identify([], passers_by()).false_matches() <= 0.02
