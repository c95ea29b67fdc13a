"""Tuning a node: an optimiser sets how many of its neurons to keep, and the ridge."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from elmwatch_trainer.default.growing import RIDGE, Machine
from elmwatch_trainer.default.sampling import Task
from elmwatch_trainer.default.solving import design_matrix, solve_weights
from elmwatch_trainer.optimisers import minimise

AGENTS, ITERATIONS = 4, 3
TRIAL_ROWS = 4000
FEWEST = 0.5  # the smallest share of the neurons that may be kept
RIDGE_RANGE = 64.0  # from the weakest ridge to the strongest, around the one used in growing


@dataclass(frozen=True)
class Settings:
    share: float = 1.0
    ridge: float = RIDGE

    @classmethod
    def at(cls, position: np.ndarray) -> "Settings":
        share, strength = position.tolist()
        return cls(FEWEST + (1 - FEWEST) * share, RIDGE * RIDGE_RANGE ** (strength - 0.5))

    def neurons(self, machine: Machine) -> int:
        return ceil(self.share * len(machine.layer))


class Trial:
    """A machine's outputs on its training and validation samples, worked out once."""

    def __init__(self, machine: Machine, training: Task, validation: Task) -> None:
        self._machine, self._training, self._validation = machine, training, validation
        self._fitted = design_matrix(machine.layer, training)
        self._held_out = design_matrix(machine.layer, validation)

    def loss(self, settings: Settings) -> float:
        size = settings.neurons(self._machine) + 1
        start = self._machine.weights[:size]
        weights = solve_weights(self._fitted[:size], self._training, settings.ridge, start, steps=4)
        return self._validation.loss(weights.astype(np.float32) @ self._held_out[:size])


def tune(trials: Sequence[Trial], optimiser: str, seed: int) -> tuple[Settings, list[Any]]:
    """The settings with the least validation loss over all folds, and the search's progress."""
    known: dict[Settings, float] = {}

    def fitness(position: np.ndarray) -> float:
        settings = Settings.at(position.round(1))  # finer steps than these change nothing
        if settings not in known:
            known[settings] = sum(trial.loss(settings) for trial in trials)
        return known[settings]

    untuned = np.array([1, 0.5])
    best = minimise(
        optimiser, fitness, 2, agents=AGENTS, iterations=ITERATIONS, seed=seed, start=untuned
    )
    return Settings.at(best.position.round(1)), best.curve.tolist()
