"""Numbering the classes, and splitting rows so that every part has its share of every class."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from elmwatch.errors import InputError
from elmwatch.model.node import BENIGN

MAX_CLASSES = 100
FOLDS = 5
GROUP_FOLDS = 3  # fewer, so that each can hold a group of every class


def number_classes(
    labels: np.ndarray, classes: Sequence[str] | None = None
) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes that occur, benign first and then by name, and each row's place among them."""
    found, labels = np.unique(labels, return_inverse=True)
    names = [str(label) if classes is None else classes[label] for label in found]
    if len(names) < 2:
        kind = f"Every row is labelled {names[0]}" if names else "There are no labelled rows"
        raise InputError(f"{kind}. Training needs benign rows and at least one attack.")
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"There are {len(names):,} different labels, and at most {MAX_CLASSES} are allowed. "
            "Check that --label names the column of classes."
        )
    if BENIGN not in names:
        raise InputError(
            f"No row is benign: the labels are {', '.join(names[:8])}. "
            "Add ordinary traffic, labelled benign or normal."
        )
    ordered = tuple(sorted(names, key=lambda name: (name != BENIGN, name)))
    return ordered, np.array([ordered.index(name) for name in names])[labels]


def places_in_class(labels: np.ndarray, seed: int) -> np.ndarray:
    """A number between 0 and 1 for each row, evenly spaced within its class, in random order."""
    random = np.random.default_rng(seed)
    places = np.empty(len(labels))
    for label in np.unique(labels):
        rows = random.permutation(np.flatnonzero(labels == label))
        places[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return places


def deal_folds(labels: np.ndarray, seed: int, groups: np.ndarray | None = None) -> np.ndarray:
    """A fold for each row. The rows of a group stay together."""
    places = places_in_class(labels, seed)
    if groups is None:
        return (places * FOLDS).astype(np.int8)
    groups = np.unique(groups, return_inverse=True)[1]
    folds = np.zeros(len(labels), np.int8)
    if groups.max() + 1 < GROUP_FOLDS:
        folds[:] = groups
    else:
        splitter = StratifiedGroupKFold(GROUP_FOLDS, shuffle=True, random_state=seed)
        for fold, (_, held_out) in enumerate(splitter.split(labels, labels, groups)):
            folds[held_out] = fold
    # A class that lies in one fold would be unknown to the machine that is to be judged on it.
    for label in np.unique(labels):
        if np.ptp(folds[labels == label]) == 0:
            folds[labels == label] = places[labels == label] * GROUP_FOLDS
    return folds
