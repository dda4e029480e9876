import pickle
from functools import cache

import numpy as np
import pytest

from tests.engines.faces import burst, joined, orl_set, prepared
from tests.needs import shared
from volterrafaces.detection.faces import central_face
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.registry import create_engine
from volterrafaces.errors import InvalidError

ENGINE = create_engine("volterra", {}, "crops")
FIXED = create_engine("volterra", {"prior": "light", "emphasis": "even", "mirror": True}, "crops")


def faces(people, photos):
    return orl_set(range(1, people + 1), photos)


def enroll(model, data):
    return Enrolled.grouped(model.project(data.prepared), data.subjects)


def error(model, gallery, probes):
    enrolled = enroll(model, gallery)
    scores = model.score(model.project(probes.prepared), enrolled).total
    assert np.isfinite(scores).all()
    return (enrolled.subjects[scores.argmax(axis=1)] != probes.subjects).mean()


@cache
def trained():
    return ENGINE.fit(faces(40, [1, 2, 3]))


def test_training_beats_the_starter():
    gallery, probes = faces(40, [1, 2, 3]), faces(40, range(4, 11))
    assert error(trained(), gallery, probes) < min(0.08, error(ENGINE.starter(), gallery, probes))


def test_the_starter_recognises_crops_untrained():
    assert error(ENGINE.starter(), faces(20, range(1, 6)), faces(20, range(6, 11))) < 0.1


def test_the_starter_recognises_photos_untrained():
    engine = create_engine("volterra", {}, "photos")

    def photos(which):
        people = sorted(shared("photos/yale").iterdir())[:10]
        paths = [(i, path) for i, person in enumerate(people) for path in sorted(person.iterdir())[which]]
        found = [central_face(path.read_bytes()) for _, path in paths]
        return TrainingSet(engine.prepare(found), np.array([i for i, _ in paths]))

    assert error(engine.starter(), photos(slice(3)), photos(slice(3, 6))) < 0.1


def test_a_large_enough_gallery_selects_its_setting_and_a_small_one_does_not():
    assert trained().describe()["selection"] == "cross-validation"
    small = ENGINE.fit(faces(4, [1, 4, 8])).describe()
    assert (small["selection"], small["prior"], small["emphasis"]) == ("fixed", "light", "even")


def test_options_fix_the_setting_and_a_refit_keeps_it():
    options = {"prior": "heavy", "emphasis": "fine", "mirror": False}
    model = create_engine("volterra", options, "crops").fit(faces(10, [1, 4, 8]))
    assert options.items() <= ENGINE.refit(model, faces(5, [2, 5, 9])).describe().items()
    with pytest.raises(InvalidError, match="emphasis"):
        create_engine("volterra", {"emphasis": "loud"}, "crops")


@pytest.mark.parametrize("make", [trained, ENGINE.starter])
def test_a_loaded_model_is_the_same_model(make):
    model, data = make(), faces(3, [9])
    loaded = ENGINE.load(model.arrays())
    assert loaded.describe() == model.describe()
    np.testing.assert_array_equal(loaded.project(data.prepared), model.project(data.prepared))


def test_a_map_that_pickles_gives_the_same_model():
    def remote(function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items]

    data = faces(5, [1, 4, 8])
    np.testing.assert_equal(FIXED.fit(data, remote).arrays(), FIXED.fit(data).arrays())


def test_the_values_of_the_ids_change_nothing():
    data = faces(5, [1, 4, 8])
    renumbered = TrainingSet(data.prepared, 100 - data.subjects)
    np.testing.assert_equal(FIXED.fit(renumbered).arrays(), FIXED.fit(data).arrays())


def test_a_score_depends_on_neither_the_batch_nor_the_other_subjects():
    model, data = trained(), faces(20, [9]).prepared
    enrolled = enroll(model, faces(6, [1, 2]))
    everyone = model.score(model.project(data), enrolled).total
    alone = Enrolled(enrolled.vectors[[9, 8]], np.array([0, 2]), np.array([-1]))
    scores = model.score(model.project(data[18:19]), alone, detailed=True)
    patches = scores.patches
    assert scores.total[0, 0] == pytest.approx(everyone[18, 4])
    assert patches.votes.shape == (1, len(patches.boxes), 1)
    assert patches.boxes.min() >= 0
    assert (patches.boxes[:, :2] + patches.boxes[:, 2:]).max() == pytest.approx(1)


def test_sketches_follow_the_scores():
    model, gallery = trained(), faces(40, [1])
    probes, enrolled = model.project(faces(40, [2]).prepared), enroll(model, gallery)
    rough = model.sketch(probes) @ model.sketch(enrolled.vectors).T
    assert (rough.argmax(axis=1) == model.score(probes, enrolled).total.argmax(axis=1)).all()


def test_nothing_in_gives_nothing_out():
    model, nothing = ENGINE.starter(), faces(1, [1]).prepared[:0]
    assert len(model.sketch(model.project(nothing))) == 0
    assert model.score(model.project(nothing), enroll(model, faces(2, [1]))).total.shape == (0, 2)
    assert ENGINE.fit(TrainingSet(nothing, np.zeros(0, np.int64))) is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: faces(1, range(1, 11)),
        lambda: faces(30, [1]),
        lambda: faces(10, [1, 1, 1]),
        lambda: burst(range(1, 11), 1),
        lambda: TrainingSet(
            prepared([np.full((32, 32), 20 * i, np.uint8) for i in range(12)]), np.arange(12) % 4
        ),
    ],
    ids=["one person", "one image each", "duplicates", "bursts", "blanks"],
)
def test_too_little_to_learn_from_keeps_the_starter(make):
    assert ENGINE.fit(make()) is None


def test_uneven_counts_and_blank_faces_do_no_harm():
    blanks = TrainingSet(prepared([np.zeros((32, 32), np.uint8)] * 2), np.array([1, 2]))
    gallery, probes = joined(faces(30, [1]), faces(2, range(2, 7)), blanks), faces(30, range(7, 11))
    assert error(ENGINE.fit(gallery), gallery, probes) <= error(ENGINE.starter(), gallery, probes)
