"""A random forest on the same inputs, in a bundle's place, for comparison."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from elmwatch.model.hierarchy import NO_NODE
from elmwatch.model.node import BENIGN
from elmwatch_trainer.captures.examples import Examples, columns_of
from elmwatch_trainer.captures.fitting import stack

ROWS_PER_TREE = 50_000
THRESHOLD = 0.5


class Forest:
    """It has those parts of a bundle that the pipeline uses."""

    name = "random forest"

    def __init__(self, examples: Sequence[Examples], dialect: str, seed: int) -> None:
        inputs, labels, weights, _ = stack(examples)
        rows = min(ROWS_PER_TREE, len(labels))
        self._trees = RandomForestClassifier(max_samples=rows, random_state=seed, n_jobs=-1)
        self._trees.fit(inputs.T, labels, weights)
        self._is_attack = self._trees.classes_ != BENIGN
        self.dialect, self.columns = dialect, columns_of(dialect)
        self.usual: dict[str, float] = {}
        self.attack_types = tuple(self._trees.classes_[self._is_attack])
        self.nodes = [
            SimpleNamespace(attack_type=t, threshold=THRESHOLD) for t in self.attack_types
        ]

    def scores(self, inputs: np.ndarray, nodes: slice = slice(None)) -> np.ndarray:
        # The forest's own method changes the filters of warnings, which is not safe on threads.
        rows = np.ascontiguousarray(inputs.T, np.float32)
        votes = [tree.predict_proba(rows, check_input=False) for tree in self._trees.estimators_]
        return np.mean(votes, axis=0).T[self._is_attack][nodes]

    def judge(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.scores(inputs)
        leads = scores.max(axis=0) - THRESHOLD
        return np.where(leads > 0, scores.argmax(axis=0), NO_NODE).astype(np.int32), leads
