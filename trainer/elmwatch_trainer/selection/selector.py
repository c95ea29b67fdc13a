"""Feature selection as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from elmwatch_trainer.selection.rows import Rows
from elmwatch_trainer.selection.search import Search, select_features


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that an optimiser finds best by cross-validation. Scale them first.

    The parameters are those of `Search`. Fitting sets `support_`, of shape (features,),
    `fitness_`, and `curve_`, of shape (iterations + 1,).
    """

    def __init__(
        self,
        optimiser: str = Search.optimiser,
        *,
        fitness: str = Search.fitness,
        agents: int = Search.agents,
        iterations: int = Search.iterations,
        size_penalty: float = Search.size_penalty,
        rows: int = Search.rows,
        balanced: bool = Search.balanced,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.optimiser = optimiser
        self.fitness = fitness
        self.agents = agents
        self.iterations = iterations
        self.size_penalty = size_penalty
        self.rows = rows
        self.balanced = balanced
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=2)
        check_classification_targets(y)
        settings = self.get_params()
        seed = check_random_state(settings.pop("random_state")).randint(2**31)
        rows = Rows.of(X, np.unique(y, return_inverse=True)[1])
        found = select_features(rows, None, Search(**settings), seed)
        self.support_, self.fitness_, self.curve_ = found.mask, found.fitness, found.curve
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
