"""The scikit-learn classifier."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from scripts.harness.data import orl_pixels
from scripts.harness.networks import network_files
from volterrafaces import VolterrafacesClassifier


def faces(people, shots):
    pairs = [(person, shot) for person in people for shot in shots]
    return np.stack([orl_pixels(*pair) for pair in pairs]), np.array([f"s{person}" for person, _ in pairs])


def test_two_fold_cross_validation_on_orl():
    assert cross_val_score(VolterrafacesClassifier(), *faces(range(1, 41), range(1, 11)), cv=2).mean() >= 0.97


@pytest.mark.parametrize("engine", ["volterra", "hybrid", "volterra-paper", "kdda-svm"])
def test_every_engine_fits_scores_and_transforms(engine):
    models = network_files() if engine == "hybrid" else None
    model = clone(VolterrafacesClassifier(engine, models_dir=models)).fit(*faces(range(1, 6), (1, 2, 3, 4)))
    probes, truth = faces(range(1, 6), (5, 6))
    scores, vectors = model.decision_function(probes), model.transform(probes)
    assert model.classes_.tolist() == ["s1", "s2", "s3", "s4", "s5"]
    assert (model.classes_[scores.argmax(axis=1)] == model.predict(probes)).all()
    assert model.score(probes, truth) >= 0.8
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(10), abs=1e-3)
    assert model.kernels_ is None if engine == "kdda-svm" else model.kernels_.ndim == 5
    assert pickle.loads(pickle.dumps(model)).decision_function(probes) == pytest.approx(scores)


def test_flat_rows_of_any_range_work_in_pipelines_and_searches():
    images, labels = faces(range(1, 5), range(1, 7))
    rows, model = images.reshape(len(images), -1), VolterrafacesClassifier(shape=(112, 92))
    scaled = make_pipeline(FunctionTransformer(lambda levels: levels / 255), model)
    search = GridSearchCV(scaled, {"volterrafacesclassifier__engine": ["volterra", "kdda-svm"]}, cv=2)
    assert search.fit(rows, labels).best_score_ >= 0.9
    assert cross_val_score(make_pipeline(model, KNeighborsClassifier(1)), rows, labels, cv=2).mean() >= 0.9
    with pytest.raises(ValueError, match="shape="):
        VolterrafacesClassifier().fit(rows, labels)


# The checks' rows of a few numbers stand for images one pixel high. This engine is the quickest to fit.
@parametrize_with_checks([VolterrafacesClassifier("kdda-svm", shape=(1, -1))])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)
