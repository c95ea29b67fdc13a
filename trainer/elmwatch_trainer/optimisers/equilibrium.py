"""The equilibrium optimiser (Faramarzi et al. 2020), and LOEO, which the BLOEO paper builds on it.

Equations are numbered as in the BLOEO paper. BLOEO is LOEO with its positions read as bits.
"""

import numpy as np

from elmwatch_trainer.optimisers.levy import levy_steps
from elmwatch_trainer.optimisers.swarm import Swarm

A1, A2, GENERATION_PROBABILITY = 2, 1, 0.5
FLYING_SHARE = 0.7
LEVY_SCALE = 3.0  # the printed 0.01 almost never carries a coordinate across 0.5


def eo(swarm: Swarm) -> None:
    for progress in swarm.iterations():
        swarm.improve(_mass_balance(swarm, progress))


def loeo(swarm: Swarm, levy_scale: float = LEVY_SCALE) -> None:
    for iteration, progress in enumerate(swarm.iterations(), start=1):
        _oppose(swarm)
        flights = _from_pool(swarm) + levy_scale * levy_steps(swarm) / iteration  # Eq. 14
        flying = np.arange(swarm.agents)[:, None] < FLYING_SHARE * swarm.agents
        swarm.improve(np.where(flying, flights, _mass_balance(swarm, progress)))


def _oppose(swarm: Swarm) -> None:
    """Keep the fitter half of the agents and their opposites, fittest first."""
    opposites, opposite_fitness = swarm.evaluate(1 - swarm.positions)  # Eq. 13
    fitness = np.concatenate([swarm.fitness, opposite_fitness])
    fittest = np.argsort(fitness, kind="stable")[: swarm.agents]
    swarm.positions = np.concatenate([swarm.positions, opposites])[fittest]
    swarm.fitness = fitness[fittest]


def _from_pool(swarm: Swarm) -> np.ndarray:
    """For each agent, one of the four best positions so far or their mean (Eqs. 2-4)."""
    best = swarm.leaders(4)
    return swarm.random.choice(np.vstack([best, best.mean(axis=0)]), swarm.agents)


def _mass_balance(swarm: Swarm, progress: float) -> np.ndarray:
    here, equilibrium = swarm.positions, _from_pool(swarm)
    turnover = 1 - swarm.per_coordinate()  # λ, never zero
    time = (1 - progress) ** (A2 * progress)  # Eq. 7
    f = A1 * np.sign(swarm.per_coordinate() - 0.5) * np.expm1(-turnover * time)  # Eq. 9
    control = 0.5 * swarm.per_agent() * (swarm.per_agent() >= GENERATION_PROBABILITY)  # Eq. 12
    generation = control * (equilibrium - turnover * here) * f  # Eqs. 10, 11
    return equilibrium + (here - equilibrium) * f + generation / turnover * (1 - f)  # Eq. 5
