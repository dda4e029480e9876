import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import SVC

from volterrafaces.core.kdda import Kernel, kdda, median_squared_distance
from volterrafaces.core.neighbours import nearest_distances
from volterrafaces.core.svm import OneAgainstRest, Pairwise, couple

LABELS = np.repeat(np.arange(5), [3, 6, 4, 5, 7])


def points(labels, dimensions, seed):
    centres = np.random.default_rng(0).normal(size=(5, dimensions))
    return centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), dimensions))


def direct_lda(x, labels, eta):
    """Yu and Yang's method in the input space, from the scatter matrices themselves."""
    means = np.stack([x[labels == c].mean(axis=0) for c in np.unique(labels)])[labels]
    between = (means - x.mean(axis=0)).T @ (means - x.mean(axis=0)) / len(x)
    within = (x - means).T @ (x - means) / len(x)
    values, vectors = np.linalg.eigh(between)
    whitening = vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    values, vectors = np.linalg.eigh(whitening.T @ within @ whitening)
    return whitening @ vectors / np.sqrt(eta + values)


@pytest.mark.parametrize("dimensions", [3, 60])
@pytest.mark.parametrize(("features", "eta"), [(None, 1e-3), (2, 1.0)])
def test_kdda_under_a_linear_kernel_is_direct_lda(dimensions, features, eta):
    x, probes = points(LABELS, dimensions, 1), points(LABELS, dimensions, 2)

    ours = probes @ x.T @ kdda(x @ x.T, LABELS, features, eta)

    explicit = probes @ direct_lda(x, LABELS, eta)[:, :features]
    np.testing.assert_allclose(ours * np.sign(ours[0] * explicit[0]), explicit, atol=1e-8)


def test_the_polynomial_kernel_is_direct_lda_on_the_monomials():
    x = points(LABELS, 4, 1)
    padded = np.column_stack([x / np.sqrt(2), np.ones(len(x))])
    monomials = (padded[:, :, None] * padded[:, None, :]).reshape(len(x), -1)
    gram = Kernel("polynomial", 2.0, 2)(x, x)

    ours = gram @ kdda(gram, LABELS, eta=0.1)

    np.testing.assert_allclose(pdist(ours), pdist(monomials @ direct_lda(monomials, LABELS, 0.1)), atol=1e-8)


def test_the_rbf_kernel_and_its_width():
    x = points(LABELS, 6, 1)
    np.testing.assert_allclose(Kernel("rbf", 3.0)(x, x), np.exp(-cdist(x, x, "sqeuclidean") / 6))
    mostly_copies = np.vstack([x, np.repeat(x[:1], 100, axis=0)])
    assert median_squared_distance(mostly_copies) == pytest.approx(np.median(pdist(x, "sqeuclidean")))


def test_classes_with_one_mean_give_no_features():
    x = np.array([[1.0], [-1.0], [2.0], [-2.0]])
    assert kdda(x @ x.T, np.array([0, 0, 1, 1])).shape == (4, 0)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_stored_svms_decide_as_scikit_learn_does(classes):
    labels, among = LABELS[classes > LABELS], np.arange(classes)
    x, probes, kernel = points(labels, 4, 1), points(labels, 4, 2), Kernel("rbf", 2.0)
    gram, asked = kernel(x, x), kernel(probes, x)
    svc = SVC(C=10, gamma=0.25, decision_function_shape="ovo")

    rest = np.column_stack([svc.fit(x, labels == c).decision_function(probes) for c in among])
    np.testing.assert_allclose(OneAgainstRest.fit(gram, labels, 10).decide(asked, among), rest, atol=5e-3)

    pairs = svc.fit(x, labels).decision_function(probes).reshape(len(probes), -1) * (
        -1 if classes == 2 else 1
    )
    machine = Pairwise.fit(gram, labels, 10)
    np.testing.assert_allclose(
        machine.values(asked, among)[:, *np.triu_indices(classes, 1)], pairs, atol=5e-3
    )
    assert (machine.decide(gram, among).argmax(axis=1) == labels).mean() > 0.9


def test_coupling_recovers_consistent_probabilities():
    p = np.array([0.5, 0.3, 0.15, 0.05])
    np.testing.assert_allclose(couple((p[:, None] / (p[:, None] + p))[None])[0], p, atol=1e-3)


def test_nearest_distances_reads_only_the_subjects_rows_and_patches():
    gallery = np.random.default_rng(0).random((9, 3, 4), np.float32)
    probe = np.random.default_rng(1).random((3, 4), np.float32)
    each = ((gallery - probe) ** 2).sum(axis=2)

    found = nearest_distances(probe[None], gallery[[7, 0, 5, 2]], np.array([0, 1, 4]))[0]

    np.testing.assert_allclose(found, np.column_stack([each[7], each[[0, 5, 2]].min(axis=0)]), rtol=1e-5)
