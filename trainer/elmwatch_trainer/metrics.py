"""The scores that the papers report, for each class and for the whole hierarchy."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def summarise(
    classes: Sequence[str],
    labels: np.ndarray,
    verdicts: np.ndarray,
    weights: np.ndarray | None = None,
) -> dict[str, Any]:
    """Scores as plain JSON. Labels and verdicts are places in `classes`, where benign is first."""
    size = len(classes)
    cells = labels.astype(np.intp) * size + verdicts
    confusion = np.bincount(cells, weights, size * size).reshape(size, size)
    support = np.bincount(labels, minlength=size)
    per_class = {
        name: {"support": int(support[index]), **_one_against_all(confusion, index)}
        for index, name in enumerate(classes)
    }
    return {
        "classes": list(classes),
        "confusion": confusion.round(2).tolist(),  # [label][verdict]
        "per_class": per_class,
        "accuracy": _share(confusion.trace(), confusion.sum()),
        "macro_f1": float(np.mean([each["f1"] for each in per_class.values() if each["support"]])),
        "false_alarm_rate": _share(confusion[0, 1:].sum(), confusion[0].sum()),
        "detection_rate": _share(confusion[1:, 1:].sum(), confusion[1:].sum()),
    }


def best_balanced_accuracy(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> float:
    """The mean of recall and specificity, at the threshold where that is highest."""
    if positive.all() or not positive.any():
        return 0.5
    shares = weights / np.where(positive, -weights[positive].sum(), weights[~positive].sum())
    lead = np.bincount(np.unique(scores, return_inverse=True)[1], shares).cumsum().max()
    return float(np.clip(0.5 + lead / 2, 0.5, 1))


def _one_against_all(confusion: np.ndarray, index: int) -> dict[str, float]:
    found, present = confusion[index, index], confusion[index].sum()
    claimed, others = confusion[:, index].sum(), confusion.sum() - present
    wrongly = claimed - found
    return {
        "accuracy": _share(found + others - wrongly, present + others),
        "precision": _share(found, claimed),
        "recall": _share(found, present),  # the papers' detection rate
        "specificity": _share(others - wrongly, others),
        "false_alarm_rate": _share(wrongly, others),
        "f1": _share(2 * found, present + claimed),
    }


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
