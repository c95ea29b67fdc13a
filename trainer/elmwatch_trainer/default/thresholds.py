"""Setting all thresholds together, since the false alarms of the nodes add up."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

LEVELS = np.concatenate([np.arange(-0.9, 1.5, 0.025), 1.5 * 1.25 ** np.arange(20)], dtype="f4")
NEUTRAL = int(np.abs(LEVELS).argmin())
SMOOTHING = 2  # levels; a threshold should be good for its neighbours too, not for a few rows
MISS = 1.0  # the macro-F1 that it would be worth to find all attacks, under whatever name
FALSE_ALARM = 3.0  # what one costs in missed attacks, unless a budget says otherwise


def choose_thresholds(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, budget: float | None
) -> np.ndarray:
    """The best thresholds that flag at most the budget's share of benign rows.

    Scores are (nodes, rows), in the hierarchy's order. Label 0 is benign and i + 1 is node i's.
    """
    ballot = _Ballot(scores, labels, weights)
    if budget is None:
        return LEVELS[ballot.best_levels(FALSE_ALARM)]
    levels = np.full(len(scores), len(LEVELS) - 1)
    cheap, dear = -2.0, 8.0  # the price of a false alarm, in powers of ten
    for _ in range(11):
        middle = (cheap + dear) / 2
        tried = ballot.best_levels(10**middle)
        if ballot.false_alarms(tried) > budget:
            cheap = middle
        else:
            dear, levels = middle, tried
    return LEVELS[levels]


def first_to_fire(fires: np.ndarray) -> np.ndarray:
    """(nodes, rows) -> each row's label: 0 where no node fires."""
    return np.where(fires.any(axis=0), fires.argmax(axis=0) + 1, 0)


class _Ballot:
    """The rows, with each score as the number of levels below it, and equal rows merged."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        table = np.empty((len(labels), len(scores) + 1), np.uint8)
        table[:, 0] = labels
        for node, values in enumerate(scores):
            table[:, node + 1] = np.searchsorted(LEVELS, values)
        kinds, kind = np.unique(table.view(f"V{table.shape[1]}").ravel(), return_inverse=True)
        table = kinds.view(np.uint8).reshape(len(kinds), -1)
        self._labels, self._heights = table[:, 0].astype(np.intp), table[:, 1:].T.copy()
        self._weights = np.bincount(kind, weights)
        self._support = np.bincount(self._labels, self._weights, len(scores) + 1)

    def false_alarms(self, levels: np.ndarray) -> float:
        flagged = (self._heights > levels[:, None]).any(axis=0)
        return float(self._weights[flagged & (self._labels == 0)].sum() / self._support[0])

    def best_levels(self, price: float) -> np.ndarray:
        """Moves each threshold in turn to where it is worth most, at this price of false alarms."""
        levels = np.full(len(self._heights), NEUTRAL, np.uint8)
        # Where nothing else decides, stay near the score at which both classes are as likely.
        reluctance = 3e-5 * np.abs(np.arange(len(LEVELS)) - NEUTRAL)
        for _ in range(3):
            for node in range(len(levels)):
                worth = gaussian_filter1d(self._worth(node, levels, price), SMOOTHING, truncate=2)
                levels[node] = (worth - reluctance).argmax()
        return levels

    def _worth(self, node: int, levels: np.ndarray, price: float) -> np.ndarray:
        """Macro-F1 less the cost of misses and false alarms, at each level of one threshold."""
        classes, size = len(self._support), len(LEVELS) + 1
        fires = self._heights > levels[:, None]
        fires[node] = False
        otherwise = first_to_fire(fires)
        heights = np.where(fires[:node].any(axis=0), 0, self._heights[node]).astype(np.intp)
        cells = (heights * classes + self._labels) * classes + otherwise
        counts = np.bincount(cells, self._weights, size * classes**2).reshape(size, classes, -1)
        confusion = counts.cumsum(axis=0)[:-1]  # of the rows that the node lets pass
        confusion[:, :, node + 1] += self._support - confusion.sum(axis=2)
        right = confusion.diagonal(axis1=1, axis2=2)
        f1 = 2 * right / np.maximum(self._support + confusion.sum(axis=1), 1e-30)
        errors = confusion[:, 1:, 0].sum(axis=1) + price * confusion[:, 0, 1:].sum(axis=1)
        return f1.mean(axis=1) - MISS * errors / self._support[1:].sum()
