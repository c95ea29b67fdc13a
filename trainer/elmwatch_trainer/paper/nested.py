"""The ELM on the first n neurons of a layer, for every n, from one Cholesky factor.

With HᵀH + λI = LLᵀ, the first n rows and columns of L are the factor for the first n neurons, and
z = L⁻¹Hᵀt begins with their z. So the score of a row h is the sum of the first n terms of
(L⁻¹h)·z, and a running sum gives its score at every width.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from elmwatch.model.layer import HiddenLayer
from elmwatch_trainer.selection import Rows

RIDGE = 0.3
CHUNK = 4096  # rows at a time, so that memory does not grow with the table


class NestedElms:
    """Labels are 1 for the attack and 0 for other rows."""

    def __init__(self, layer: HiddenLayer, train: Rows) -> None:
        self.layer = layer
        gram, moments = RIDGE * np.eye(len(layer)), np.zeros(len(layer))
        root = np.sqrt(train.weights / train.weights.mean())
        for chunk, hidden in self._hidden(train):
            hidden *= root[chunk]
            gram += hidden @ hidden.T
            moments += hidden @ (root[chunk] * (2 * train.labels[chunk] - 1))
        self._factor = cholesky(gram.T, lower=True, overwrite_a=True)
        self._z = solve_triangular(self._factor, moments, lower=True)

    def accuracies(self, rows: Rows) -> np.ndarray:
        """The weighted accuracy with n neurons, at index n - 1."""
        right = np.zeros(len(self.layer))
        for chunk, hidden in self._hidden(rows):
            terms = solve_triangular(self._factor, hidden, lower=True) * self._z[:, None]
            right += ((terms.cumsum(axis=0) > 0) == rows.labels[chunk]) @ rows.weights[chunk]
        return (right / rows.weights.sum()).round(10)  # so that equal accuracies tie

    def output_weights(self, neurons: int) -> np.ndarray:
        factor = self._factor[:neurons, :neurons]
        return solve_triangular(factor, self._z[:neurons], lower=True, trans="T")  # Eq. 33

    def _hidden(self, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(rows), CHUNK):
            chunk = slice(start, start + CHUNK)
            yield chunk, self.layer.outputs(rows.inputs[chunk].T).astype(np.float64)
