"""Splitting rows so that every part has its share of every class."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from elmwatch_trainer.problem import ALWAYS_TRAINS


def places_in_class(labels: np.ndarray, seed: int) -> np.ndarray:
    """A number between 0 and 1 for each row, evenly spaced within its class, in random order."""
    random = np.random.default_rng(seed)
    places = np.empty(len(labels))
    for label in np.unique(labels):
        rows = random.permutation(np.flatnonzero(labels == label))
        places[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return places


def deal_folds(
    labels: np.ndarray, count: int, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """A fold for each row. The rows of a group stay together."""
    if groups is None:
        return (places_in_class(labels, seed) * count).astype(np.int8)
    groups = np.unique(groups, return_inverse=True)[1]
    count = min(count, groups.max() + 1)
    folds = np.full(len(labels), ALWAYS_TRAINS, np.int8)
    if count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        for fold, (_, held_out) in enumerate(splitter.split(labels, labels, groups)):
            folds[held_out] = fold
    # A class that lies in one fold would be unknown to the machine that is to be judged on it.
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        if np.ptp(folds[rows]) == 0:
            folds[rows] = deal_folds(labels[rows], max(count, 2), seed)
    return folds
