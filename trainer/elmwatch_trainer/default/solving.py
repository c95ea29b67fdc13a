"""Least squares: the output weights, and which of many neurons are worth having."""

import numpy as np

from elmwatch.model.layer import HiddenLayer
from elmwatch_trainer.default.sampling import Task, nearness

PURE_RIDGE = 0.1  # the share of the ridge for a neuron that is on for one class only
_ROUNDING = 2e-5  # of a float32 Gram matrix; adding it to the diagonal keeps that positive


def design_matrix(layer: HiddenLayer, task: Task) -> np.ndarray:
    """A row of ones for the bias, then the neurons' outputs."""
    return np.vstack([np.ones_like(task.signs), layer.outputs(task.encoded)])


def solve_weights(
    design: np.ndarray, task: Task, ridge: float, weights: np.ndarray, steps: int
) -> np.ndarray:
    """Ridge least squares, repeated on the rows still inside the margin.

    This is Newton's method on the squared hinge loss. A step is halved until it helps.
    """
    penalty = _penalty(design, task, ridge)
    scores = weights.astype(np.float32) @ design
    loss = task.loss(scores) + penalty @ weights**2
    for _ in range(steps):
        shortfalls = task.shortfalls(scores)
        pull = design @ (task.costs * task.signs * shortfalls) - penalty * weights
        step = np.linalg.solve(_gram(design, task.costs * (shortfalls > 0), penalty), pull)
        if step @ pull < 1e-3 * loss:
            break
        change, before = step.astype(np.float32) @ design, loss
        for length in (0.5**halvings for halvings in range(12)):
            loss = task.loss(scores + length * change) + penalty @ (weights + length * step) ** 2
            if loss < before:
                break
        weights, scores = weights + length * step, scores + length * change
    return weights


def most_useful(
    design: np.ndarray,
    candidates: np.ndarray,
    task: Task,
    weights: np.ndarray,
    ridge: float,
    count: int,
    least_gain: float,
) -> np.ndarray:
    """The candidates that lower the loss most, each given the design and those taken before it."""
    scores, known = weights.astype(np.float32) @ design, len(design)
    both = np.vstack([design, candidates])
    penalty = _penalty(both, task, ridge)
    gram = _gram(both, task.costs * nearness(task.signs, scores), penalty)
    pull = (both @ (task.costs * task.signs * task.shortfalls(scores))).astype(np.float64)
    pull[:known] -= penalty[:known] * weights

    # Take out of each candidate what the design can already express, and then what each pick can.
    overlap = np.linalg.solve(gram[:known, :known], gram[:known, known:])
    pull = pull[known:] - pull[:known] @ overlap
    gram = gram[known:, known:] - gram[known:, :known] @ overlap
    novelty, factors = gram.diagonal().copy(), np.zeros((count, len(gram)))
    taken: list[int] = []
    while len(taken) < min(count, len(gram)):
        gains = pull**2 / np.maximum(novelty, penalty[known:])
        gains[taken] = -1
        best = int(gains.argmax())
        if gains[best] < least_gain:
            break
        scale = np.sqrt(max(novelty[best], penalty[known + best]))
        factor = factors[len(taken)] = (gram[best] - factors[:, best] @ factors) / scale
        pull -= factor * pull[best] / scale
        novelty -= factor**2
        taken.append(best)
    return np.array(taken, np.intp)


def _penalty(design: np.ndarray, task: Task, ridge: float) -> np.ndarray:
    """The ridge of each neuron, in step with how mixed the rows are that it is on for.

    One ridge for all would either fit the noise where classes overlap, or shrink away the neuron
    that finds a small, clean cluster.
    """
    mean_sign = design @ (task.costs * task.signs) / (design @ task.costs + 1e-9)
    penalty = ridge * (PURE_RIDGE + (1 - PURE_RIDGE) * (1 - mean_sign.astype(np.float64) ** 2))
    penalty[0] = 1e-3  # the bias is all but free
    return penalty


def _gram(design: np.ndarray, row_weights: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    scaled = design * np.sqrt(row_weights)
    gram = (scaled @ scaled.T).astype(np.float64)
    gram[np.diag_indices_from(gram)] += _ROUNDING * gram.diagonal() + penalty
    return gram
