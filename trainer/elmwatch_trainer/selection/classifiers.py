"""The classifiers that judge a subset of features: set up once, then asked for each mask."""

import numpy as np
from scipy.linalg import solve

from elmwatch.compiled import helper, kernel
from elmwatch_trainer.selection.rows import Rows

NEIGHBOURS = 5
NEURONS = 128
RIDGE = 1e-3


class Neighbours:
    """The k nearest neighbours, each voting with its weight."""

    def __init__(self, train: Rows, queries: np.ndarray, seed: int) -> None:
        self._train = train
        self._known = np.ascontiguousarray(train.inputs.T, np.float32)
        self._queries = np.ascontiguousarray(queries, np.float32)

    def predict(self, mask: np.ndarray) -> np.ndarray:
        labels, weights = self._train.labels, self._train.weights
        return _vote(self._known, labels, weights, self._queries, np.flatnonzero(mask))


class Elm:
    """A small ELM with one output for each class. Every mask meets the same random neurons."""

    def __init__(self, train: Rows, queries: np.ndarray, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._known = train.inputs.astype(np.float32)
        self._queries = queries.astype(np.float32)
        self._weights = random.standard_normal((queries.shape[1], NEURONS), np.float32)
        self._anchors = self._known[random.integers(len(train), size=NEURONS)].T
        self._root = np.sqrt(train.weights / train.weights.mean())[:, None]
        self._targets = self._root * np.eye(train.labels.max() + 1)[train.labels]

    def predict(self, mask: np.ndarray) -> np.ndarray:
        weights = self._weights[mask] / np.float32(np.sqrt(mask.sum()))
        # Each neuron bends at one of the rows, wherever the scaling has put them.
        bias = -(weights * self._anchors[mask]).sum(axis=0)
        hidden = self._root * np.tanh(self._known[:, mask] @ weights + bias)
        gram = hidden.T @ hidden + RIDGE * np.eye(NEURONS)
        outputs = solve(gram, hidden.T @ self._targets, assume_a="pos")
        return (np.tanh(self._queries[:, mask] @ weights + bias) @ outputs).argmax(axis=1)


CLASSIFIERS: dict[str, type[Neighbours | Elm]] = {"knn": Neighbours, "elm": Elm}

BLOCK = 64  # distances that are ruled out together, by one vectorised comparison


@kernel
def _vote(
    known: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    queries: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """The class of each query. `known` has shape (features, rows), so the inner loops vectorise."""
    distances = np.empty(known.shape[1], np.float32)
    nearest = np.zeros(min(NEIGHBOURS, known.shape[1]), np.intp)
    bounds = np.empty(len(nearest), np.float32)
    votes = np.empty(labels.max() + 1)
    predicted = np.empty(len(queries), np.intp)
    for query in range(len(queries)):
        distances[:] = 0
        for feature in features:
            value, column = queries[query, feature], known[feature]
            for row in range(len(distances)):
                distances[row] += (column[row] - value) ** 2
        _find_smallest(distances, nearest, bounds)
        votes[:] = 0
        for neighbour in nearest:
            votes[labels[neighbour]] += weights[neighbour]
        predicted[query] = votes.argmax()
    return predicted


@helper
def _find_smallest(distances: np.ndarray, nearest: np.ndarray, bounds: np.ndarray) -> None:
    """Fill `nearest` with the indices of the smallest distances, and `bounds` with their values."""
    bounds[:] = np.inf
    for start in range(0, len(distances), BLOCK):
        block = distances[start : start + BLOCK]
        furthest, any_closer = bounds[-1], False
        for offset in range(len(block)):
            any_closer |= block[offset] < furthest
        for offset in range(len(block) if any_closer else 0):
            if block[offset] < furthest:
                place = len(bounds) - 1
                while place > 0 and bounds[place - 1] > block[offset]:
                    bounds[place], nearest[place] = bounds[place - 1], nearest[place - 1]
                    place -= 1
                bounds[place], nearest[place] = block[offset], start + offset
                furthest = bounds[-1]
