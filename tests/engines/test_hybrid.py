import pickle
from dataclasses import replace

import numpy as np
import pytest

from scripts.harness.data import orl_pixels
from scripts.harness.networks import network_files
from tests.engines.faces import engine, gallery_of, names, orl_face
from tests.needs import shared
from volterrafaces import Recognizer
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.hybrid.flaws import shared_flaw
from volterrafaces.engines.registry import create_engine
from volterrafaces.errors import ConflictError, InvalidError
from volterrafaces.imaging.types import FaceImage
from volterrafaces.training.trainer import train

PEOPLE, STRANGERS, ENROLLED, LATER = range(1, 13), range(21, 41), range(1, 5), range(7, 10)


def hybrid(**options):
    return create_engine("hybrid", options, "crops", network_files())


def faces(people, photos):
    prepared = hybrid().prepare([orl_face(person, photo) for person in people for photo in photos])
    return TrainingSet(prepared, np.repeat(np.array(people), len(photos)))


def embedding(pixels):
    return hybrid().starter().embed(hybrid().prepare([FaceImage(pixels)]))[0]


def scores(model, detailed=False):
    known = faces(PEOPLE, ENROLLED)
    enrolled = Enrolled.grouped(model.project(known.prepared), known.subjects)
    return model.score(model.project(faces(PEOPLE, LATER).prepared), enrolled, detailed)


@pytest.fixture(scope="module")
def trained():
    return train(hybrid(), faces(PEOPLE, ENROLLED), 0.01)


@pytest.mark.parametrize(
    "change",
    [lambda face: face // 8, lambda face: np.pad(face, 35, "edge"), lambda face: face[38:102, 14:78]],
    ids=["underexposed", "looser", "tight"],
)
def test_exposure_and_framing_leave_a_face_recognisable(change):
    face = orl_pixels(2, 1)
    assert unit_length(embedding(face)) @ unit_length(embedding(change(face))) > 0.6


@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 3), (40, 40, 3)])
@pytest.mark.parametrize("level", [0, 255])
def test_any_crop_has_an_embedding(shape, level):
    assert 0 < np.linalg.norm(embedding(np.full(shape, level, np.uint8))) < np.inf


@pytest.mark.parametrize("people", [range(1, 2), range(1, 3), PEOPLE])
def test_the_starter_names_members_and_not_strangers(people):
    gallery, members = gallery_of(faces(people, ENROLLED), hybrid().starter()), faces(people, LATER)
    assert np.mean(names(gallery, members) == members.subjects) >= 2 / 3
    assert np.sum(names(gallery, faces(STRANGERS, [1, 2])) >= 0) <= 1


def test_a_turned_face_is_not_read_as_its_neighbour_who_faces_the_camera():
    turned, neighbour, *_ = Recognizer(models_dir=network_files()).embed(shared("photos/lfw/p062/04.jpg"))
    assert turned @ neighbour < 0.3


def test_two_people_are_too_few_to_learn_from():
    assert not train(hybrid(), faces(range(1, 3), ENROLLED), 0.01).learned


def test_a_training_names_members_and_not_strangers(trained):
    gallery = gallery_of(faces(PEOPLE, ENROLLED), trained.model, trained.calibration)
    members = faces(PEOPLE, LATER)
    assert np.mean(names(gallery, members) == members.subjects) >= 0.9
    assert np.sum(names(gallery, faces(STRANGERS, [1, 2])) >= 0) <= 1
    assert trained.report.settings["network_weight"] == trained.model.weight
    assert trained.report.settings["weight_selection"] == "cross-validation"


def test_the_weight_leaves_the_side_that_knows_nothing():
    def weight_without(feature):
        data = faces(PEOPLE, ENROLLED)
        data.prepared[feature.key] = np.random.default_rng(0).permutation(data.prepared[feature.key])
        return hybrid().fit(data).weight

    without_patches, without_network = map(weight_without, hybrid().features)
    assert 0 < without_network <= 0.2
    assert 0.75 <= without_patches < 1


def test_a_given_weight_is_kept_and_must_be_a_share():
    assert hybrid(weight=0.2).fit(faces(range(1, 5), ENROLLED)).weight == 0.2
    with pytest.raises(InvalidError, match="weight"):
        hybrid(weight=1.5)


def test_its_parts_are_the_cosine_less_shared_flaws_and_the_score_of_volterra():
    model, volterra, data = hybrid().starter(), engine().starter(), faces(PEOPLE, [1])
    vectors, embeddings = model.project(data.prepared), unit_length(model.embed(data.prepared))
    parts = model.score(vectors, Enrolled.grouped(vectors, data.subjects)).parts
    own = volterra.project(data.prepared)
    assert parts["sface"] == pytest.approx(
        embeddings @ embeddings.T - shared_flaw(embeddings, embeddings), abs=1e-5
    )
    assert np.array_equal(parts["patches"], volterra.score(own, Enrolled.grouped(own, data.subjects)).total)


@pytest.mark.parametrize("weight", [0.0, 0.6, 1.0])
def test_the_patches_vote_under_any_weight_and_sketches_follow_the_scores(trained, weight):
    model = replace(trained.model, weight=weight)
    found = scores(model, detailed=True)
    assert found.total == pytest.approx(scores(model).total, abs=1e-5)
    assert found.patches.votes.shape == (len(found.total), len(found.patches.boxes), len(PEOPLE))
    probes, known = (model.sketch(model.project(faces(PEOPLE, each).prepared)) for each in (LATER, ENROLLED))
    assert np.mean((probes @ known.T).argmax(axis=1) // len(ENROLLED) == found.total.argmax(axis=1)) >= 0.9


def test_a_score_does_not_depend_on_the_other_subjects(trained):
    model, third = trained.model, faces([3], ENROLLED)
    alone = Enrolled.grouped(model.project(third.prepared), third.subjects)
    score = model.score(model.project(faces([1], LATER[:1]).prepared), alone).total
    assert score[0, 0] == pytest.approx(scores(model).total[0, 2], abs=1e-4)


def test_a_model_travels_as_plain_arrays_beside_a_pickled_engine(trained):
    arrays, pickled = trained.model.arrays(), pickle.dumps(trained.model.engine)
    assert all(array.dtype.kind in "fiu" for array in arrays.values())
    assert len(pickled) < 2000
    loaded = pickle.loads(pickled).load(arrays)
    assert np.array_equal(scores(loaded).total, scores(trained.model).total)
    assert loaded.describe() == trained.model.describe()


def test_a_face_that_was_prepared_without_the_files_is_embedded_once_they_are_there(tmp_path):
    without, face = create_engine("hybrid", {}, "crops", tmp_path), FaceImage(orl_pixels(1, 1))
    assert not without.prepare([face])[without.features[-1].key].any()
    assert np.array_equal(hybrid().prepare([face]), faces([1], [1]).prepared)


def test_a_saved_recognizer_answers_from_its_patches_until_the_files_come(tmp_path):
    folder, saved = tmp_path / "models", tmp_path / "saved.npz"
    whole = Recognizer(framing="crops", models_dir=network_files())
    whole.enroll("s1", orl_pixels(1, 1))
    whole.save(saved)
    without = Recognizer.load(saved, models_dir=folder)
    for recognizer in (whole, without):
        recognizer.enroll("s2", orl_pixels(2, 1))

    answer = without.identify(orl_pixels(2, 1))
    assert (answer[0].subject, "models pull" in answer.warning) == ("s2", True)
    with pytest.raises(ConflictError, match="models pull"):
        without.train()

    folder.symlink_to(network_files())
    answer = without.identify(orl_pixels(2, 2))
    assert (answer.warning, answer[0].score) == (None, whole.identify(orl_pixels(2, 2))[0].score)
