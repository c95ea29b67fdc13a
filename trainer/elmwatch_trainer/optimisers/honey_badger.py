"""The honey badger algorithm (Hashim et al. 2022).

Equations are numbered as in the hierarchical ELM paper.
"""

import numpy as np

from elmwatch_trainer.optimisers.swarm import Swarm

GAMMA = 6  # a badger's ability to get food


def hba(swarm: Swarm) -> None:
    for progress in swarm.iterations():
        prey, badgers = swarm.best, swarm.positions
        distance = prey - badgers
        strength = _squared_length(badgers - np.roll(badgers, -1, axis=0))
        smell = swarm.per_agent() * strength / (4 * np.pi * _squared_length(distance))  # Eq. 20
        density = 2 * np.exp(-progress)  # Eq. 21
        direction = np.where(swarm.per_agent() <= 0.5, 1, -1)  # Eq. 23

        r3, r4, r5, r7 = (swarm.per_coordinate() for _ in range(4))
        cardioid = np.abs(np.cos(2 * np.pi * r4) * (1 - np.cos(2 * np.pi * r5)))
        digging = GAMMA * smell * prey + r3 * density * distance * cardioid  # Eq. 22
        honey = r7 * density * distance  # Eq. 24
        swarm.improve(prey + direction * np.where(swarm.per_agent() < 0.5, digging, honey))


def _squared_length(vectors: np.ndarray) -> np.ndarray:
    """Never zero, though the best badger sits on the prey."""
    return np.square(vectors).sum(axis=1, keepdims=True) + np.finfo(float).eps ** 2
