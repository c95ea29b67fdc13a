"""One node's task, and the small samples of it that stand for all rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Task:
    encoded: np.ndarray  # (features, rows)
    signs: np.ndarray  # +1 for the attack and -1 for all else
    costs: np.ndarray  # of a mistake on each row; 0 leaves the row out

    def shortfalls(self, scores: np.ndarray) -> np.ndarray:
        """How far each row is inside the margin: the squared hinge loss is the square of this."""
        return np.maximum(1 - self.signs * scores, 0)

    def loss(self, scores: np.ndarray) -> float:
        return float(self.costs @ np.square(self.shortfalls(scores)))

    def sample(
        self, difficulty: np.ndarray, size: int, random: np.random.Generator
    ) -> tuple["Task", np.ndarray]:
        """About `size` rows and their places, with the difficult ones most likely among them.

        Each costs as much as the rows that it stands for, so sums over the sample are unbiased.
        """
        chance = self.costs * difficulty
        if np.count_nonzero(chance) <= size:
            chance = np.sign(chance)
        else:
            for _ in range(4):  # what certain rows cannot use is shared among the rest
                chance = np.minimum(chance * (size / chance.sum()), 1)
        rows = np.flatnonzero(random.random(len(chance), np.float32) < chance)
        costs = self.costs[rows] / chance[rows]
        return Task(self.encoded.take(rows, axis=1), self.signs[rows], costs), rows


def nearness(signs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """1 inside the margin, and fading outside it, where a new neuron may yet pull a row in."""
    return 1 / (1 + 4 * np.square(np.maximum(signs * scores - 1, 0)))


def difficulty(task: Task, scores: np.ndarray) -> np.ndarray:
    floor = np.where(task.signs > 0, np.float32(0.2), np.float32(0.04))
    return task.shortfalls(scores) + floor * nearness(task.signs, scores)
