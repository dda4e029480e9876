"""The sample that fits and tests work on, and its folds."""

import numpy as np
import pytest

from tests.engines.faces import FIRST_HALF, burst, engine, joined, orl_set, prepared
from volterrafaces.engines.base import TrainingSet
from volterrafaces.engines.folds import split
from volterrafaces.engines.sampling import draw_sample


def sample_of(data, limit=1000):
    return draw_sample(engine(), data, limit, most_each=64)


def test_the_frames_of_a_burst_are_near_duplicates_and_other_photos_are_not():
    sample = sample_of(joined(burst([1], 1), burst([1], 2)))
    assert len(set(zip(sample.rows // 5, sample.originals, strict=True))) == len(set(sample.originals)) == 2


def test_a_person_with_only_a_burst_teaches_as_much_as_one_face():
    sample = sample_of(joined(burst([1], 1), orl_set([2], [1, 2]))).informative()
    assert sorted(sample.subjects) == [1, 2, 2]


def test_the_sample_of_a_large_gallery_is_bounded_and_keeps_several_faces_a_person():
    noise = prepared(np.random.default_rng(0).integers(0, 256, (2000, 32, 32), np.uint8))
    subjects = np.append(np.arange(1000) // 5, np.full(1000, 999))
    assert sample_of(TrainingSet(noise, subjects), limit=100).counts.tolist() == [5] * 20


@pytest.mark.parametrize("strangers", [False, True])
def test_a_fold_never_fits_a_near_duplicate_of_a_probe_and_keeps_a_face_of_each_member(strangers):
    people = range(1, 9)
    sample = sample_of(joined(burst(people, 1), orl_set(people, FIRST_HALF), burst([30], 1)))
    folds = split(sample, 4, strangers)
    for fold in folds:
        assert not set(sample.originals[fold.fitted]) & set(sample.originals[~fold.fitted])
        assert not set(sample.subjects[fold.fitted]) & set(sample.subjects[fold.strangers])
        assert set(sample.subjects[fold.members]) <= set(sample.subjects[fold.fitted])
    assert (sum(fold.members for fold in folds) == (sample.subjects != 30)).all()
    assert (sum(fold.strangers for fold in folds) == strangers).all()
