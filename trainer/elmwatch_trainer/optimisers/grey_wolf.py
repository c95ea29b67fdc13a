"""Grey wolves (Mirjalili et al. 2014) and their binary forms (Emary et al. 2016).

Equations are numbered as in the hierarchical ELM paper.
"""

import numpy as np
from scipy.special import expit

from elmwatch_trainer.optimisers.swarm import Swarm, bits


def gwo(swarm: Swarm) -> None:
    for progress in swarm.iterations():
        leaders = swarm.leaders(3)[:, None]
        steps = _steps(swarm, leaders, swarm.positions, progress)
        swarm.move((leaders - steps).mean(axis=0))  # Eqs. 4, 5


def bgwo(swarm: Swarm) -> None:
    """The paper's form. It never clears a bit that all three leaders hold."""
    for progress in swarm.iterations():
        leaders = bits(swarm.leaders(3))[:, None]
        steps = _steps(swarm, leaders, bits(swarm.positions), progress)
        proposals = leaders | _draw_bits(swarm, steps)  # Eqs. 34-42
        followed = swarm.random.integers(3, size=(1, swarm.agents, swarm.dimensions))
        swarm.move(np.take_along_axis(proposals, followed, axis=0)[0])  # Eq. 43


def bgwo2(swarm: Swarm) -> None:
    """Emary's second form: each bit is drawn from a sigmoid of the continuous update."""
    for progress in swarm.iterations():
        leaders = bits(swarm.leaders(3))[:, None]
        steps = _steps(swarm, leaders, bits(swarm.positions), progress)
        swarm.move(_draw_bits(swarm, (leaders - steps).mean(axis=0)))


def _steps(swarm: Swarm, leaders: np.ndarray, wolves: np.ndarray, progress: float) -> np.ndarray:
    """A·D for each leader and wolf, shape (3, agents, dimensions)."""
    a = 2 - 2 * progress  # Eq. 6
    v1, v2 = swarm.random.random((2, 3, swarm.agents, swarm.dimensions))
    return (2 * a * v1 - a) * np.abs(2 * v2 * leaders - wolves)  # Eqs. 1-3


def _draw_bits(swarm: Swarm, values: np.ndarray) -> np.ndarray:
    return expit(10 * (values - 0.5)) >= swarm.random.random(values.shape)  # Eqs. 34-39
