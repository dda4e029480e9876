"""`volterra-paper` and `kdda-svm`."""

import io
from functools import cache

import numpy as np
import pytest

from tests.engines.faces import gallery_of, orl_face
from volterrafaces.engines.base import TrainingSet
from volterrafaces.engines.papers import paper_selection
from volterrafaces.engines.papers.kdda import MAX_FACES, MAX_PEOPLE
from volterrafaces.engines.papers.paper_options import PaperOptions
from volterrafaces.engines.registry import create_engine
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import FaceImage
from volterrafaces.training.trainer import train

ENGINES = ["volterra-paper", "kdda-svm"]
TRAIN, TEST = (1, 3, 5, 7), (2, 4, 6)


@cache
def engine_of(name, **options):
    return create_engine(name, options, "crops")


def faces(engine, people, photos):
    prepared = engine.prepare([orl_face(person, photo) for photo in photos for person in people])
    return TrainingSet(prepared, np.tile(np.array(people) * 7, len(photos)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("volterra-paper", {}),
        ("volterra-paper", {"order": 2, "standardise": True}),
        ("volterra-paper", {"order": 3, "size": 16}),
        ("volterra-paper", {"kernel_size": 5, "overlap": True, "border": "zero"}),
        ("volterra-paper", {"classifier": "centroid", "border": "valid", "stride": 5}),
        ("volterra-paper", {"response": "raw", "border": "patch"}),
        ("volterra-paper", {"select": True}),
        ("kdda-svm", {}),
        ("kdda-svm", {"classifier": "pairwise", "c": 10}),
        ("kdda-svm", {"classifier": "nearest", "features": 5}),
        ("kdda-svm", {"kernel": "polynomial", "sigma2": 5e6}),
    ],
)
def test_each_variant_recognises_and_survives_storage(name, options):
    engine = engine_of(name, **options)
    data, probes = faces(engine, range(1, 9), TRAIN), faces(engine, range(1, 9), TEST)
    model = engine.fit(data)
    stored = io.BytesIO()
    np.savez(stored, allow_pickle=False, **model.arrays())
    again = engine.load(dict(np.load(io.BytesIO(stored.getvalue()))))

    subjects, scores, _ = gallery_of(data, model).rank(probes.prepared, 3)

    assert (subjects[:, 0] == probes.subjects).mean() >= 0.75
    assert again.describe() == model.describe()
    np.testing.assert_array_equal(gallery_of(data, again).rank(probes.prepared, 3)[1], scores)


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("enrolled", [1, 2, 8])
def test_members_score_above_strangers_who_stay_unknown(name, enrolled):
    """With one enrolled, the model knew a second person, who has left."""
    engine, people = engine_of(name), range(1, enrolled + 1)
    trained = train(engine, faces(engine, range(1, max(enrolled, 2) + 1), TRAIN), 0.01)
    gallery = gallery_of(faces(engine, people, TRAIN), trained.model, trained.calibration)

    def named(prepared):
        return np.mean([gallery.identify(row, 0.01, 1)[0].decision == "match" for row in prepared[:, None]])

    members, strangers = faces(engine, people, TEST).prepared, faces(engine, range(11, 41), TEST).prepared
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    assert trained.learned
    assert np.median(gallery.rank(members, 1)[1]) > np.quantile(gallery.rank(strangers, 1)[1], 0.95)
    assert named(faces(engine, people, TRAIN).prepared) == 1
    assert named(strangers) <= 0.05
    assert named(engine.prepare([FaceImage(pixels) for pixels in (noise, noise * 0, noise * 0 + 255)])) == 0


def test_the_paper_engines_candidates_follow_the_hard_votes():
    engine = engine_of("volterra-paper")
    data = faces(engine, range(1, 21), (1, 2))
    gallery = gallery_of(data, engine.fit(data))
    for row in faces(engine, range(1, 41), (9,)).prepared[:, None]:
        votes = [candidate.votes for candidate in gallery.identify(row, 0.01, 20)[0].candidates]
        assert sum(votes) == 16
        assert votes == sorted(votes, reverse=True)


@pytest.mark.parametrize("classifier", ["one-against-rest", "pairwise"])
def test_an_svm_names_only_live_subjects_that_it_was_trained_on(classifier):
    engine = engine_of("kdda-svm", classifier=classifier)
    model = engine.fit(faces(engine, [1, 2, 3], TRAIN))
    gallery = gallery_of(faces(engine, [2, 3, 4], TRAIN), model)

    subjects, _, _ = gallery.rank(faces(engine, [1, 2, 3, 4], (2,)).prepared, 5)

    assert model.known_subjects().tolist() == [7, 14, 21]
    assert set(subjects.ravel()) == {14, 21}
    assert subjects[1:3, 0].tolist() == [14, 21]


@pytest.mark.parametrize("name", ENGINES)
def test_too_little_to_learn_from_gives_no_model(name):
    engine = engine_of(name)
    assert engine.fit(faces(engine, [1], TRAIN)) is None
    assert engine.fit(TrainingSet(faces(engine, [1], (1, 1, 1, 1)).prepared, np.array([1, 1, 2, 2]))) is None


@pytest.mark.parametrize("subjects", [np.arange(MAX_FACES + 1) % 2, np.arange(MAX_PEOPLE + 1)])
def test_kdda_refuses_a_gallery_past_its_limit(subjects):
    with pytest.raises(InvalidError, match="at most 5,000 faces of 500 people"):
        engine_of("kdda-svm").fit(TrainingSet(np.zeros((len(subjects), 1), np.uint8), subjects))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"patch_size": 64}, "larger than size"),
        ({"kernel_size": 5, "order": 3}, "3275 terms"),
        ({"size": 128, "stride": 1}, "responses a face"),
        ({"border": "valid", "patch_size": 3}, "larger than kernel_size"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InvalidError, match=cause):
        create_engine("volterra-paper", options, "crops")


def test_selection_goes_down_the_quad_tree_and_then_tries_each_choice():
    def errors(options):
        by_patch = {32: 50, 16: 50, 8: 30, 4: 31, 2: 0}
        return by_patch[options.patch_size] - options.overlap + options.kernel_size - options.order

    best = paper_selection.select(PaperOptions(), errors, lambda share: None)

    assert (best.patch_size, best.overlap, best.kernel_size, best.order) == (8, True, 3, 2)


def test_selection_holds_each_face_out_once_and_needs_enough_of_them():
    engine = engine_of("volterra-paper")
    data = faces(engine, range(1, 9), TRAIN)
    folds = paper_selection.folds(engine, data)
    assert sorted(np.concatenate([held.rows for _, held in folds])) == list(range(32))
    assert not any(set(kept.rows) & set(held.rows) for kept, held in folds)
    assert paper_selection.folds(engine, data[:12]) == []
