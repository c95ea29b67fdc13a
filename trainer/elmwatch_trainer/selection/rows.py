"""Labelled, weighted rows, and the bounded samples of them that a search can afford."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Rows:
    inputs: np.ndarray  # shape (rows, features), already scaled
    labels: np.ndarray  # a class index for each row
    weights: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Self:
        weights = np.ones(len(labels)) if weights is None else weights
        return cls(inputs, labels.astype(np.intp), weights.astype(np.float64))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: np.ndarray) -> "Rows":
        return Rows(self.inputs[which], self.labels[which], self.weights[which])

    def balanced(self) -> "Rows":
        """Reweighted so that every class weighs the same."""
        totals = np.bincount(self.labels, self.weights)
        return Rows(self.inputs, self.labels, self.weights / np.maximum(totals, 1e-30)[self.labels])

    def sample(self, limit: int, random: np.random.Generator) -> "Rows":
        """At most `limit` rows in random order, weighted to stand for all of them.

        Priority sampling (Duffield, Lund and Thorup 2007): a heavy row is always kept, as is
        every row of a rare class once the classes are balanced.
        """
        priority = self.weights / (1 - random.random(len(self)))
        ranked = np.argsort(-priority)[: np.count_nonzero(self.weights)]
        cut = priority[ranked[limit]] if len(ranked) > limit else 0.0
        kept = self.take(random.permutation(ranked[:limit]))
        return Rows(kept.inputs, kept.labels, np.maximum(kept.weights, cut))
