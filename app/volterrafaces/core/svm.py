"""Multi-class SVMs as plain arrays (Valiollahzadeh, Sayadiyan and Nazari, section 3.2).

Training faces are sorted by class, and `labels` (L,) count from 0. A face that is no support vector has
weight zero.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from volterrafaces.core.types import Floats, Ints, Progress, no_progress

# A few training faces all sit on the margin, so their decision values show almost no spread. New faces'
# values do: this is added to each class's variance, in units of the margin.
_VARIANCE_FLOOR = 0.25
_COUPLING_STEPS = 20


def _solve(gram: Floats, labels: Ints, cost: float) -> tuple[Ints, Floats, Floats]:
    """Eq. 10 for each pair of classes: the support vectors, and weights and biases in libsvm's layout."""
    # A process that only answers never needs scikit-learn.
    from sklearn import config_context
    from sklearn.svm import SVC

    with config_context(assume_finite=True):
        fitted = SVC(C=cost, kernel="precomputed").fit(gram, labels)
    # With two classes, scikit-learn turns the signs to favour the second.
    sign = -1 if len(fitted.classes_) == 2 else 1
    return fitted.support_, sign * fitted.dual_coef_, sign * fitted.intercept_


def default_cost(gram: Floats) -> float:
    """C for a Gram matrix (L, L): a nearly hard margin, relative to the data's variance in kernel space."""
    return 64 / max(float(gram.diagonal().mean() - gram.mean()), 1e-3)


@dataclass(frozen=True)
class OneAgainstRest:
    """`weights` (L, K) and `biases` (K,) of the K classifiers of section 3.2.1."""

    weights: Floats
    biases: Floats

    @classmethod
    def fit(
        cls, gram: Floats, labels: Ints, cost: float, progress: Progress = no_progress
    ) -> "OneAgainstRest":
        classes = int(labels[-1]) + 1
        weights, biases = np.zeros((len(labels), classes)), np.zeros(classes)
        for label in range(classes):
            support, found, bias = _solve(gram, (labels != label).astype(np.int64), cost)
            weights[support, label], biases[label] = found[0], bias[0]
            progress((label + 1) / classes)
        return cls(weights, biases)

    def decide(self, gram: Floats, among: Ints) -> Floats:
        """f_m(x) of eq. 12, (m, s), for the classes `among`, from the probes' kernel values (m, L)."""
        return (gram @ self.weights + self.biases)[:, among]


@dataclass(frozen=True)
class Pairwise:
    """The classifiers of section 3.2.2. Class i owns the training faces `starts[i]:starts[i + 1]`.

    `weights[n, j]` is face n's weight in its own class's favour against class j. `biases`, `means` and
    `variances` are (K, K): entry i, j is for f_ij, which is positive for i, over the faces of class i.
    """

    weights: Floats
    starts: Ints
    biases: Floats
    means: Floats
    variances: Floats

    @classmethod
    def fit(cls, gram: Floats, labels: Ints, cost: float, progress: Progress = no_progress) -> "Pairwise":
        classes = int(labels[-1]) + 1
        starts = np.searchsorted(labels, np.arange(classes + 1))
        support, found, intercepts = _solve(gram, labels, cost)
        # libsvm's rows leave out a face's own class.
        rivals = np.arange(classes - 1) + (np.arange(classes - 1) >= labels[support, None])
        weights, biases = np.zeros((len(labels), classes)), np.zeros((classes, classes))
        weights[support[:, None], rivals] = np.abs(found.T)
        biases[np.triu_indices(classes, 1)] = intercepts
        biases -= biases.T
        means, variances = np.zeros((2, classes, classes))
        for label in range(classes):
            own = slice(starts[label], starts[label + 1])
            against = np.add.reduceat(gram[own] * weights[:, label], starts[:-1], axis=1)
            values = gram[own, own] @ weights[own] - against + biases[label]
            means[label], variances[label] = values.mean(axis=0), values.var(axis=0) + _VARIANCE_FLOOR
            progress((label + 1) / classes)
        return cls(weights, starts, biases, means, variances)

    def values(self, gram: Floats, among: Ints) -> Floats:
        """f_ij(x), (m, s, s), for each pair of the classes `among`."""
        owned = [slice(self.starts[label], self.starts[label + 1]) for label in among]
        favour = np.stack([gram[:, own] @ self.weights[own][:, among] for own in owned], axis=1)
        return favour - favour.swapaxes(1, 2) + self.biases[np.ix_(among, among)]

    def decide(self, gram: Floats, among: Ints) -> Floats:
        """The coupled probabilities (m, s) of the classes `among`, from a Gaussian for each side of f_ij."""
        pairs = np.ix_(among, among)
        variances = self.variances[pairs]
        density = -((self.values(gram, among) - self.means[pairs]) ** 2 / variances + np.log(variances)) / 2
        return couple(scipy.special.expit(density - density.swapaxes(1, 2)))


def couple(pairwise: Floats) -> Floats:
    """Hastie and Tibshirani's p (m, s): p_i / (p_i + p_j) is near r_ij, for r (m, s, s) with r_ii = 1/2."""
    wins = np.maximum(pairwise.sum(axis=2) - 0.5, 1e-12)
    p = wins / wins.sum(axis=1, keepdims=True)
    for _ in range(_COUPLING_STEPS):
        expected = p * (1 / (p[:, :, None] + p[:, None, :])).sum(axis=2) - 0.5
        p = p * wins / np.maximum(expected, 1e-12)
        p /= p.sum(axis=1, keepdims=True)
    return p
