"""The Archimedes optimisation algorithm (Hashim et al. 2021).

Equations are numbered as in the hierarchical ELM paper.
"""

import numpy as np

from elmwatch_trainer.optimisers.swarm import Swarm

CON1, CON2, CON3, CON4 = 2, 6, 2, 0.5


def aoa(swarm: Swarm) -> None:
    density, volume, acceleration = (swarm.per_coordinate() for _ in range(3))  # Eqs. 8, 9
    for progress in swarm.iterations():
        best = swarm.fitness.argmin()
        density += swarm.per_agent() * (density[best] - density)  # Eq. 10
        volume += swarm.per_agent() * (volume[best] - volume)
        transfer = np.exp(progress - 1)  # Eq. 11
        decrease = np.exp(1 - progress) - progress  # Eq. 12
        colliding = transfer <= 0.5

        other = swarm.anyone() if colliding else best
        force = density[other] + volume[other] * acceleration[other]
        acceleration = force / (density * volume)  # Eqs. 13, 14
        spread = np.ptp(acceleration) or 1.0
        acceleration = 0.9 * (acceleration - acceleration.min()) / spread + 0.1  # Eq. 15

        here = swarm.positions
        step = swarm.per_coordinate() * acceleration * decrease
        if colliding:
            swarm.improve(here + CON1 * step * (here[swarm.anyone()] - here))  # Eq. 16
        else:
            direction = np.where(2 * swarm.per_coordinate() - CON4 <= 0.5, 1, -1)  # Eq. 18
            target = min(CON3 * transfer, 1) * swarm.best
            swarm.improve(swarm.best + direction * CON2 * step * (target - here))  # Eq. 17
