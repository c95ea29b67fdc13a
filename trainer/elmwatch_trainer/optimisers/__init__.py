"""Metaheuristics that minimise a function over the unit box.

Each is a short function that moves a `Swarm` until its budget is spent. The box is always the
unit box because several of them scale the best position, and so depend on where the origin is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from elmwatch.errors import InputError
from elmwatch_trainer.optimisers.archimedes import aoa
from elmwatch_trainer.optimisers.equilibrium import eo, loeo
from elmwatch_trainer.optimisers.grey_wolf import bgwo, bgwo2, gwo
from elmwatch_trainer.optimisers.honey_badger import hba
from elmwatch_trainer.optimisers.rivals import de, hho, random_search, sca, ssa
from elmwatch_trainer.optimisers.swarm import Fitness, Swarm

Optimiser = Callable[[Swarm], None]

CONTINUOUS: dict[str, Optimiser] = {
    "aoa": aoa,
    "hba": hba,
    "gwo": gwo,
    "eo": eo,
    "loeo": loeo,
    "sca": sca,
    "hho": hho,
    "de": de,
    "ssa": ssa,
    "random": random_search,
}
BINARY: dict[str, Optimiser] = {"bgwo": bgwo, "bgwo2": bgwo2, "bloeo": loeo}
OPTIMISERS = BINARY | CONTINUOUS

FEWEST_AGENTS = 4  # differential evolution mixes three others


@dataclass(frozen=True)
class Result:
    position: np.ndarray
    fitness: float
    curve: np.ndarray  # the best fitness at the start and after each `agents` more evaluations


def optimiser(name: str, among: dict[str, Optimiser] = OPTIMISERS) -> Optimiser:
    if name not in among:
        raise InputError(f"'{name}' is not an optimiser for this. Choose from {', '.join(among)}.")
    return among[name]


def minimise(
    name: str,
    fitness: Fitness,
    dimensions: int,
    *,
    agents: int = 20,
    iterations: int = 100,
    seed: int | None = 0,
    start: np.ndarray | None = None,
) -> Result:
    """Search with exactly `agents * (iterations + 1)` calls of `fitness(position)`.

    `start` is a position for the first agent. The result is then never worse than it.
    """
    search = optimiser(name)
    if agents < FEWEST_AGENTS or iterations < 0:
        raise InputError(f"A search needs {FEWEST_AGENTS} or more agents and 0 or more iterations.")
    random = np.random.default_rng(seed)
    positions = random.random((agents, dimensions))
    if start is not None:
        positions[0] = start
    swarm = Swarm(fitness, positions, agents * (iterations + 1), random)
    search(swarm)
    best_so_far = np.minimum.accumulate(swarm.history)
    return Result(swarm.best, float(best_so_far[-1]), best_so_far[agents - 1 :: agents])
