"""The optimisers that the BLOEO paper compares itself with, and random search as the control.

Equations are numbered as in each algorithm's own paper.
"""

import numpy as np

from elmwatch_trainer.optimisers.levy import levy_steps
from elmwatch_trainer.optimisers.swarm import Swarm

CROSSOVER, DIFFERENTIAL_WEIGHT = 0.7, 0.5


def sca(swarm: Swarm) -> None:
    """The sine cosine algorithm (Mirjalili 2016)."""
    for progress in swarm.iterations():
        reach = 2 - 2 * progress  # Eq. 3.4
        angle = 2 * np.pi * swarm.per_coordinate()
        wave = np.where(swarm.per_coordinate() < 0.5, np.sin(angle), np.cos(angle))
        distance = np.abs(2 * swarm.per_coordinate() * swarm.best - swarm.positions)
        swarm.move(swarm.positions + reach * wave * distance)  # Eq. 3.3


def hho(swarm: Swarm) -> None:
    """Harris hawks (Heidari et al. 2019)."""
    for progress in swarm.iterations():
        rabbit, hawks = swarm.best, swarm.positions
        centre, other = hawks.mean(axis=0), hawks[swarm.anyone()]
        energy = 2 * (2 * swarm.per_agent() - 1) * (1 - progress)  # Eq. 3
        exploring, soft = np.abs(energy) >= 1, np.abs(energy) >= 0.5
        jump = 2 * (1 - swarm.per_agent())

        q, r1, r2, r3, r4 = (swarm.per_agent() for _ in range(5))
        by_family = other - r1 * np.abs(other - 2 * r2 * hawks)
        perch = np.where(q >= 0.5, by_family, rabbit - centre - r3 * r4)  # Eq. 1
        soft_siege = rabbit - hawks - energy * np.abs(jump * rabbit - hawks)  # Eq. 4
        hard_siege = rabbit - energy * np.abs(rabbit - hawks)  # Eq. 6
        start = np.where(soft, hawks, centre)
        dive = rabbit - energy * np.abs(jump * rabbit - start)  # Eqs. 7, 12
        zigzag = dive + swarm.per_coordinate() * 0.01 * levy_steps(swarm)  # Eqs. 8, 13

        diving = (~exploring & (swarm.per_agent() < 0.5)).ravel()
        swarm.move(np.select([exploring, soft], [perch, soft_siege], hard_siege), ~diving)
        missed = swarm.improve(dive, diving)  # Eqs. 10, 11
        swarm.improve(zigzag, missed)


def de(swarm: Swarm) -> None:
    """Differential evolution, rand/1/bin (Storn and Price 1997)."""
    agents = np.arange(swarm.agents)
    for _ in swarm.iterations():
        offsets = [1 + swarm.random.choice(swarm.agents - 1, 3, replace=False) for _ in agents]
        base, plus, minus = swarm.positions[(agents + np.transpose(offsets)) % swarm.agents]
        mutant = base + DIFFERENTIAL_WEIGHT * (plus - minus)  # Eq. 2
        crossed = swarm.per_coordinate() <= CROSSOVER
        crossed[agents, swarm.random.integers(swarm.dimensions, size=swarm.agents)] = True
        swarm.improve(np.where(crossed, mutant, swarm.positions))  # Eq. 4


def ssa(swarm: Swarm) -> None:
    """The salp swarm (Mirjalili et al. 2017). The front half of the chain leads."""
    for progress in swarm.iterations():
        reach = 2 * np.exp(-((4 * progress) ** 2))  # Eq. 3.2
        direction = np.where(swarm.per_coordinate() < 0.5, 1, -1)
        chain = swarm.best + direction * reach * swarm.per_coordinate()  # Eq. 3.1
        for follower in range(swarm.agents // 2, swarm.agents):
            chain[follower] = (swarm.positions[follower] + chain[follower - 1]) / 2  # Eq. 3.4
        swarm.move(chain)


def random_search(swarm: Swarm) -> None:
    for _ in swarm.iterations():
        swarm.move(swarm.per_coordinate())
