"""Any engine as a scikit-learn classifier of face crops."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from volterrafaces.answers import Detection
from volterrafaces.core.types import Floats
from volterrafaces.engines.registry import EngineName
from volterrafaces.imaging.grey_levels import GreyLevels
from volterrafaces.recognizer import PathInput, Recognizer
from volterrafaces.stores.memory import MemoryStore

# Candidates of equal score are kept in their engine's order by steps of this size.
_TIE_BREAK = 1e-12


class VolterrafacesClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Names each crop as the likeliest person seen in `fit`. Unlike a `Recognizer`, it never says "unknown".

    `X` is (n, h, w) grey crops, or (n, h * w) rows with `shape=(h, w)`, which square crops do not need.
    Levels run from 0 to 255, or over any other range that `fit` sees, such as 0 to 1.

    Fitted, it has `classes_`, `recognizer_`, and `kernels_`: the first-order Volterra kernels as (patch rows,
    patch columns, k, b, b), or None for `kdda-svm`, which has none.
    """

    def __init__(
        self,
        engine: EngineName = "volterra",
        *,
        shape: tuple[int, int] | None = None,
        options: Mapping[str, Any] | None = None,
        models_dir: PathInput | None = None,
    ) -> None:
        self.engine = engine
        self.shape = shape
        self.options = options
        self.models_dir = models_dir

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, allow_nd=True)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self.levels_ = GreyLevels.of(values)
        self.recognizer_ = Recognizer(
            self.engine, framing="crops", options=self.options, models_dir=self.models_dir
        )
        store = self.recognizer_.store
        assert isinstance(store, MemoryStore)
        # Every row counts, even one that an enrollment would refuse.
        for number, (face,) in zip(numbers, self._faces(values), strict=True):
            store.add(str(number), face)
        store.fit()
        self.kernels_ = store.model.kernel_pictures()
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Scores (n, classes), higher for more alike. For two classes, (n,): the second less the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: ArrayLike) -> Floats:
        """Each crop as a unit vector, (n, d)."""
        return np.concatenate([self.recognizer_.embed(faces) for faces in self._probes(X)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _scores(self, X: ArrayLike) -> Floats:
        probes, count = self._probes(X), len(self.classes_)
        rows = []
        for (face,) in self.recognizer_.identify_all(probes, top_k=count):
            rows.append(row := np.zeros(count))
            for place, candidate in enumerate(face.candidates):
                row[int(candidate.subject)] = candidate.score - _TIE_BREAK * place
        return np.array(rows)

    def _probes(self, X: ArrayLike) -> Iterator[Detection]:
        check_is_fitted(self)
        return self._faces(validate_data(self, X, allow_nd=True, reset=False))

    def _faces(self, values: NDArray[Any]) -> Iterator[Detection]:
        if values.ndim == 2:
            side = math.isqrt(values.shape[1])
            if self.shape is None and side**2 != values.shape[1]:
                raise ValueError(f"Rows of {values.shape[1]} pixels are not square crops. Give shape=(h, w).")
            values = values.reshape(len(values), *(self.shape or (side, side)))
        return (self.recognizer_.detect(self.levels_(crop)) for crop in values)
