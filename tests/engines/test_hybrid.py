import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import dlib
import numpy as np
import pytest

from scripts.harness.data import orl_photo, orl_pixels
from scripts.harness.service import network_files
from tests.engines.faces import gallery_of, names
from tests.needs import shared
from volterrafaces.detection.faces import central_face, find_faces
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.hybrid.files import LANDMARKS, RESNET
from volterrafaces.engines.hybrid.metric import EMBEDDING_BYTES, unpack
from volterrafaces.engines.hybrid.network import load_network
from volterrafaces.engines.registry import create_engine
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.gallery.calibration import starter_calibration
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.types import FaceImage
from volterrafaces.training.trainer import train

PEOPLE, STRANGERS, ENROLLED, LATER = range(1, 13), range(21, 41), range(1, 5), range(7, 10)


def hybrid(**options):
    return create_engine("hybrid", options, "crops", network_files())


@cache
def row(person, shot):
    return hybrid().prepare(FaceImage(orl_pixels(person, shot)))


def faces(people, shots):
    rows = [row(person, shot) for person in people for shot in shots]
    return TrainingSet(np.stack(rows), np.repeat(np.array(people), len(shots)))


def scores(model):
    known = faces(PEOPLE, ENROLLED)
    starts = np.arange(0, len(known.subjects) + 1, len(ENROLLED))
    enrolled = Enrolled(model.project(known.prepared), np.arange(starts[-1]), starts, np.array(PEOPLE))
    return model.score(model.encode(faces(PEOPLE, LATER).prepared), enrolled), enrolled


@pytest.fixture(scope="module")
def trained():
    return train(hybrid(), faces(PEOPLE, ENROLLED), 0.01)


def test_the_forward_pass_gives_dlibs_embedding():
    network, theirs = (
        load_network(network_files()),
        dlib.face_recognition_model_v1(str(network_files() / RESNET)),
    )
    colours = np.random.default_rng(0).integers(0, 256, (150, 150, 3), np.uint8)
    for chip in (network.chip(FaceImage(orl_pixels(1, 1))), colours):
        assert network.resnet(chip) == pytest.approx(np.array(theirs.compute_face_descriptor(chip)), abs=1e-4)


def test_a_photo_is_aligned_as_dlib_aligns_it():
    network, landmarks = load_network(network_files()), dlib.shape_predictor(str(network_files() / LANDMARKS))
    photo = open_photo(orl_photo((5, 1)))
    (face,) = find_faces(photo, "photos")
    box = dlib.rectangle(face.box.x, face.box.y, face.box.x + face.box.width, face.box.y + face.box.height)
    image = np.dstack([photo.pixels(1)] * 3)
    theirs = network.resnet(dlib.get_face_chip(image, landmarks(image, box)))
    # Different people are about 0.8 apart.
    assert np.linalg.norm(network.embed(face.image) - theirs) < 0.2


def test_underexposure_hardly_moves_an_embedding():
    embed = load_network(network_files()).embed
    assert np.linalg.norm(embed(FaceImage(orl_pixels(1, 1))) - embed(FaceImage(orl_pixels(1, 1) // 8))) < 0.2


@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 3), (40, 40, 3)])
@pytest.mark.parametrize("level", [0, 255])
def test_any_crop_has_an_embedding(shape, level):
    assert np.isfinite(unpack(hybrid().prepare(FaceImage(np.full(shape, level, np.uint8))))).all()


def test_threads_share_the_network():
    crops = [FaceImage(orl_pixels(person, 1)) for person in PEOPLE]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(hybrid().prepare, crops)), faces(PEOPLE, [1]).prepared)


@pytest.mark.parametrize("people", [range(1, 2), range(1, 3), PEOPLE])
def test_the_starter_names_members_and_not_strangers(people):
    model = hybrid().starter()
    gallery, members = (
        gallery_of(faces(people, ENROLLED), model, starter_calibration(model)),
        faces(people, LATER),
    )
    assert np.mean(names(gallery, members) == members.subjects) >= 2 / 3
    assert np.sum(names(gallery, faces(STRANGERS, [1, 2])) >= 0) <= 1


def test_two_people_are_too_few_to_learn_from():
    assert not train(hybrid(), faces(range(1, 3), ENROLLED), 0.01).learned


def test_a_training_names_members_and_not_strangers(trained):
    gallery, members = (
        gallery_of(faces(PEOPLE, ENROLLED), trained.model, trained.calibration),
        faces(PEOPLE, LATER),
    )
    assert np.mean(names(gallery, members) == members.subjects) >= 0.9
    assert np.sum(names(gallery, faces(STRANGERS, [1, 2])) >= 0) <= 1
    assert trained.report.settings["network_weight"] == trained.model.weight
    assert trained.report.settings["weight_selection"] == "cross-validation"


def test_the_weight_leaves_the_side_that_knows_nothing():
    data, rng = faces(PEOPLE, ENROLLED), np.random.default_rng(0)
    no_network, no_patches = data.prepared.copy(), data.prepared.copy()
    no_network[:, -EMBEDDING_BYTES:] = rng.permutation(no_network[:, -EMBEDDING_BYTES:])
    no_patches[:, :-EMBEDDING_BYTES] = rng.permutation(no_patches[:, :-EMBEDDING_BYTES])
    assert hybrid().fit(replace(data, prepared=no_network)).weight <= 0.15
    assert hybrid().fit(replace(data, prepared=no_patches)).weight >= 0.75


def test_a_given_weight_is_kept_and_must_be_a_share():
    assert hybrid(weight=0.2).fit(faces(range(1, 5), ENROLLED)).weight == 0.2
    with pytest.raises(InvalidError, match="weight"):
        hybrid(weight=1.5)


def test_with_no_weight_on_the_network_it_is_the_default_engine_and_needs_no_files(tmp_path):
    model = create_engine("hybrid", {"weight": 0}, "crops", tmp_path).starter()
    default, face = create_engine("volterra", {}, "crops").starter(), FaceImage(orl_pixels(1, 1))
    assert np.array_equal(
        model.project(model.prepare(face)[None]), default.project(default.prepare(face)[None])
    )


@pytest.mark.parametrize("weight", [0.0, 0.6, 1.0])
def test_votes_and_sketches_follow_the_scores(trained, weight):
    model = replace(trained.model, weight=weight)
    (expected, enrolled), probes = scores(model), model.encode(faces(PEOPLE, LATER).prepared)
    voted, patches = model.vote(probes[0], enrolled)
    assert voted == pytest.approx(expected[0], abs=1e-4)
    assert (patches is None) == (weight == 1)
    nearest = (model.sketch_probes(probes) @ model.sketch(enrolled.vectors).T).argmax(axis=1)
    assert np.mean(nearest // len(ENROLLED) == expected.argmax(axis=1)) >= 0.9


def test_a_score_does_not_depend_on_the_other_subjects(trained):
    (expected, enrolled), probes = scores(trained.model), trained.model.encode(row(1, LATER[0])[None])
    alone = Enrolled(enrolled.vectors, np.array([11, 8, 10, 9]), np.array([0, 4]), np.array([3]))
    assert trained.model.score(probes, alone)[0, 0] == pytest.approx(expected[0, 2], abs=1e-4)


def test_a_model_travels_as_plain_arrays_beside_a_pickled_engine(trained):
    arrays, engine = trained.model.arrays(), pickle.dumps(trained.model.engine)
    assert all(array.dtype.kind in "fiu" for array in arrays.values())
    assert len(engine) < 2000
    loaded = pickle.loads(engine).load(arrays)
    assert np.array_equal(scores(loaded)[0], scores(trained.model)[0])
    assert loaded.describe() == trained.model.describe()


def test_missing_or_damaged_files_name_the_fix_until_they_are_there(tmp_path):
    engine, face = create_engine("hybrid", {}, "crops", tmp_path), FaceImage(orl_pixels(1, 1))
    (tmp_path / LANDMARKS).symlink_to(network_files() / LANDMARKS)
    for _ in ("missing", "damaged"):
        for use in (engine.check_ready, lambda: engine.prepare(face), lambda: engine.starter().prepare(face)):
            with pytest.raises(ProductError, match="volterrafaces models pull"):
                use()
        (tmp_path / RESNET).write_bytes(b"half a download")
    (tmp_path / RESNET).unlink()
    (tmp_path / RESNET).symlink_to(network_files() / RESNET)
    engine.check_ready()
    assert np.array_equal(engine.prepare(face), row(1, 1))


def test_casual_photos_are_told_apart_from_one_photo_each():
    engine, rows = create_engine("hybrid", {}, "photos", network_files()), []
    for folder in sorted(shared("photos/lfw").iterdir())[:15]:
        for path in sorted(folder.iterdir())[:3]:
            rows.append(engine.prepare(central_face(path.read_bytes())))
    rows, model = np.stack(rows), engine.starter()
    gallery = gallery_of(TrainingSet(rows[::3], np.arange(15)), model, starter_calibration(model))
    assert np.sum(gallery.rank(rows, 1)[0][:, 0] != np.arange(45) // 3) <= 1
