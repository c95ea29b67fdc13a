"""The ELM and the hierarchy as scikit-learn classifiers. X has shape (rows, features)."""

from typing import Any, Self

import numpy as np
from scipy.linalg import solve
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from elmwatch.model.node import BENIGN
from elmwatch_trainer.options import Options
from elmwatch_trainer.paper.sigmoids import draw_sigmoids
from elmwatch_trainer.training import train_bundle, verdicts_of


class ELMClassifier(ClassifierMixin, BaseEstimator):
    """One layer of random sigmoid neurons, and one output for each class by ridge least squares.

    Only `chunk_rows` rows of the layer's outputs are in memory at once. Fitting sets `layer_`, and
    `coef_`, of shape (neurons + 1, classes), whose first row holds the biases.
    """

    def __init__(
        self,
        neurons: int = 200,
        *,
        ridge: float = 0.1,
        chunk_rows: int = 4096,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.neurons = neurons
        self.ridge = ridge
        self.chunk_rows = chunk_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        self.classes_, labels = _classes_of(y)
        random = np.random.default_rng(_seed(self.random_state))
        self.layer_ = draw_sigmoids(X, self.neurons, random)
        targets = 2 * np.eye(len(self.classes_)) - 1
        gram = self.ridge * np.eye(self.neurons + 1)
        moments = np.zeros((len(gram), len(targets)))
        for rows in gen_batches(len(X), self.chunk_rows):
            design = self._design(X[rows])
            gram += design @ design.T
            moments += design @ targets[labels[rows]]
        self.coef_ = solve(gram, moments, assume_a="pos")
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores of shape (rows, classes), or (rows,) for the second of two classes."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        chunks = gen_batches(len(X), self.chunk_rows)
        scores = np.vstack([self._design(X[rows]).T @ self.coef_ for rows in chunks])
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def _design(self, X: np.ndarray) -> np.ndarray:
        return np.vstack([np.ones(len(X)), self.layer_.outputs(X.T)])


class HierarchyClassifier(ClassifierMixin, BaseEstimator):
    """A check node for each class but `benign`, which is the verdict when no node fires.

    By default that is the class called benign or normal, in any letter case, or else the
    commonest. The other parameters are those of `Options`. It scales its own inputs, which may be
    missing or infinite. Fitting sets `benign_` and `bundle_`.
    """

    def __init__(
        self,
        benign: Any = None,
        *,
        recipe: str = "default",
        select: str | None = None,
        tune: str | None = None,
        false_alarms: float | None = None,
        max_neurons: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.benign = benign
        self.recipe = recipe
        self.select = select
        self.tune = tune
        self.false_alarms = false_alarms
        self.max_neurons = max_neurons
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite=False)
        self.classes_, labels = _classes_of(y)
        self.benign_ = self._find_benign(labels)
        settings = self.get_params()
        del settings["benign"]
        options = Options(seed=_seed(settings.pop("random_state")), **settings)
        columns = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        self.bundle_ = train_bundle(X.T, labels, list(columns), options, classes=self._names())
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, ensure_all_finite=False, reset=False)
        return self.classes_[verdicts_of(self.bundle_, X.T, self._names())]

    def _names(self) -> list[str]:
        return [BENIGN if each == self.benign_ else str(each) for each in self.classes_]

    def _find_benign(self, labels: np.ndarray) -> Any:
        if self.benign is None:
            named = (each for each in self.classes_ if str(each).lower() in (BENIGN, "normal"))
            return next(named, self.classes_[np.bincount(labels).argmax()])
        if self.benign not in self.classes_.tolist():
            raise ValueError(f"benign={self.benign!r} is not among the classes of y.")
        return self.benign

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _classes_of(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has only one class, and a classifier needs two.")
    return classes, labels


def _seed(random_state: int | np.random.RandomState | None) -> int:
    return int(check_random_state(random_state).randint(2**31))
