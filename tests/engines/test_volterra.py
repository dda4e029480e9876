import pickle
from functools import cache

import numpy as np
import pytest

from scripts.harness.data import orl_pixels
from tests.needs import shared
from volterrafaces.detection.faces import find_faces
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.registry import create_engine
from volterrafaces.engines.volterra import sampling
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.types import FaceImage

ENGINE = create_engine("volterra", {}, "crops")
FIXED = create_engine("volterra", {"prior": "light", "emphasis": "even", "mirror": True}, "crops")


def prepared(images):
    return np.stack([ENGINE.prepare(FaceImage(image)) for image in images])


def faces(people, shots):
    """ORL's people 1..`people`, with ids that are not row numbers."""
    pairs = [(person, shot) for person in range(1, people + 1) for shot in shots]
    return TrainingSet(prepared([orl_pixels(*p) for p in pairs]), np.array([7 * p for p, _ in pairs]))


def joined(*parts):
    return TrainingSet(np.vstack([p.prepared for p in parts]), np.concatenate([p.subjects for p in parts]))


def burst(people, shot, frames=5):
    random = np.random.default_rng(shot)
    images = [
        np.roll(orl_pixels(person, shot), random.integers(-1, 2, 2), (0, 1)) + random.normal(0, 3, (112, 92))
        for person in range(1, people + 1)
        for _ in range(frames)
    ]
    return TrainingSet(
        prepared(np.clip(images, 0, 255).astype(np.uint8)), np.repeat(7 * np.arange(1, people + 1), frames)
    )


def enroll(model, data):
    rows = np.argsort(data.subjects, kind="stable")
    subjects, starts = np.unique(data.subjects[rows], return_index=True)
    return Enrolled(model.project(data.prepared), rows, np.append(starts, len(rows)), subjects)


def error(model, gallery, probes):
    enrolled = enroll(model, gallery)
    scores = model.score(model.encode(probes.prepared), enrolled)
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
        rows = [engine.prepare(find_faces(open_photo(p.read_bytes()), "photos")[0].image) for _, p in paths]
        return TrainingSet(np.stack(rows), np.array([i for i, _ in paths]))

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
    everyone = model.score(model.encode(data), enrolled)
    alone = Enrolled(enrolled.vectors, np.array([9, 8]), np.array([0, 2]), np.array([-1]))
    score, patches = model.vote(model.encode(data[18:19])[0], alone)
    assert score[0] == pytest.approx(everyone[18, 4])
    assert patches.votes.shape == (len(patches.boxes), 1)
    assert patches.boxes.min() >= 0
    assert (patches.boxes[:, :2] + patches.boxes[:, 2:]).max() == pytest.approx(1)


def test_sketches_follow_the_scores():
    model, gallery = trained(), faces(40, [1])
    probes, enrolled = model.encode(faces(40, [2]).prepared), enroll(model, gallery)
    rough = model.sketch_probes(probes) @ model.sketch(enrolled.vectors).T
    assert (rough.argmax(axis=1) == model.score(probes, enrolled).argmax(axis=1)).all()


def test_nothing_in_gives_nothing_out():
    model, nothing = ENGINE.starter(), faces(1, [1]).prepared[:0]
    assert len(model.sketch(model.project(nothing))) == 0
    assert model.score(model.encode(nothing), enroll(model, faces(2, [1]))).shape == (0, 2)
    assert ENGINE.fit(TrainingSet(nothing, np.zeros(0, np.int64))) is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: faces(1, range(1, 11)),
        lambda: faces(30, [1]),
        lambda: faces(10, [1, 1, 1]),
        lambda: burst(10, 1),
        lambda: TrainingSet(
            prepared([np.full((32, 32), 20 * i, np.uint8) for i in range(12)]), np.arange(12) % 4
        ),
    ],
    ids=["one person", "one image each", "duplicates", "bursts", "blanks"],
)
def test_too_little_to_learn_from_keeps_the_starter(make):
    assert ENGINE.fit(make()) is None


def test_uneven_counts_and_blank_faces_do_no_harm():
    blanks = TrainingSet(prepared([np.zeros((32, 32), np.uint8)] * 2), np.array([7, 14]))
    gallery, probes = joined(faces(30, [1]), faces(2, range(2, 7)), blanks), faces(30, range(7, 11))
    assert error(ENGINE.fit(gallery), gallery, probes) <= error(ENGINE.starter(), gallery, probes)


def test_the_frames_of_a_burst_share_a_take():
    data = joined(burst(1, 1), burst(1, 2))
    sample = sampling.draw_sample(data, 32)
    source = [(data.prepared == row).all(axis=1).argmax() // 5 for row in sample.prepared]
    assert len(source) > 2
    assert len(set(zip(source, sample.takes, strict=True))) == len(set(sample.takes)) == 2


def test_the_sample_of_a_large_gallery_is_bounded_and_keeps_several_faces_a_person(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_FACES", 100)
    noise = np.random.default_rng(0).integers(0, 256, (2000, 1024), np.uint8)
    subjects = np.append(np.arange(1000) // 5, np.full(1000, 999))
    assert sampling.draw_sample(TrainingSet(noise, subjects), 32).counts.tolist() == [5] * 20
