"""Lévy flights: mostly short steps, and now and then a very long one."""

from math import gamma, pi, sin

import numpy as np

from elmwatch_trainer.optimisers.swarm import Swarm

BETA = 1.5
SIGMA = (
    gamma(1 + BETA) * sin(pi * BETA / 2) / (gamma((1 + BETA) / 2) * BETA * 2 ** ((BETA - 1) / 2))
) ** (1 / BETA)


def levy_steps(swarm: Swarm) -> np.ndarray:
    """Mantegna's method: Eq. 15 of the BLOEO paper, without its factor of 0.01."""
    u, v = swarm.random.standard_normal((2, swarm.agents, swarm.dimensions))
    return SIGMA * u / np.abs(v) ** (1 / BETA)
