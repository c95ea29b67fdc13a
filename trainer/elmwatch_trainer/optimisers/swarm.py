"""What all optimisers share: seeded agents in a unit box, and a budget of fitness evaluations."""

from collections.abc import Callable, Iterator

import numpy as np

Fitness = Callable[[np.ndarray], float]

ELITE = 4  # the equilibrium pool; grey wolves follow the first three


class Swarm:
    """Agents and the best places that any of them has seen. Lower fitness is better.

    Only `evaluate` calls the fitness function, so an optimiser that tries more candidates in
    an iteration has fewer iterations, and comparisons stay equal.
    """

    def __init__(
        self, fitness: Fitness, positions: np.ndarray, budget: int, random: np.random.Generator
    ) -> None:
        self.random = random
        self.agents, self.dimensions = positions.shape
        self.history: list[float] = []  # every fitness, in the order evaluated
        self._function = fitness
        self._budget = budget
        self._elite = np.empty((0, self.dimensions))
        self._elite_fitness = np.empty(0)
        self.positions, self.fitness = self.evaluate(positions)

    @property
    def best(self) -> np.ndarray:
        return self._elite[0]

    def leaders(self, count: int) -> np.ndarray:
        """The best positions so far, of distinct fitness; repeated while there are too few."""
        return np.resize(self._elite, (count, self.dimensions))

    def iterations(self) -> Iterator[float]:
        """The papers' t/T before each iteration, as the share of the budget that is spent."""
        while len(self.history) < self._budget:
            yield len(self.history) / self._budget

    def per_agent(self) -> np.ndarray:
        """A uniform draw for each agent, shape (agents, 1)."""
        return self.random.random((self.agents, 1))

    def per_coordinate(self) -> np.ndarray:
        """A uniform draw for each coordinate, shape (agents, dimensions)."""
        return self.random.random((self.agents, self.dimensions))

    def anyone(self) -> np.ndarray:
        """For each agent, the index of one picked at random."""
        return self.random.choice(np.arange(self.agents), self.agents)

    def evaluate(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates clipped to the box, and their fitness: infinite beyond the budget."""
        candidates = np.clip(candidates, 0.0, 1.0)
        affordable = candidates[: self._budget - len(self.history)]
        values = [float(self._function(candidate)) for candidate in affordable]
        self.history += values

        known = np.concatenate([self._elite_fitness, values])
        distinct, first = np.unique(known, return_index=True)
        self._elite = np.concatenate([self._elite, affordable])[first[:ELITE]]
        self._elite_fitness = distinct[:ELITE]
        return candidates, np.array(values + [np.inf] * (len(candidates) - len(values)))

    def move(self, candidates: np.ndarray, who: np.ndarray | slice = slice(None)) -> None:
        """Move agents to their candidates, for better or worse."""
        self.positions[who], self.fitness[who] = self.evaluate(candidates[who])

    def improve(self, candidates: np.ndarray, who: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Move the agents whose candidates are no worse, and give the indices of the others."""
        tried = np.arange(self.agents)[who]
        positions, fitness = self.evaluate(candidates[tried])
        better = fitness <= self.fitness[tried]
        self.positions[tried[better]] = positions[better]
        self.fitness[tried[better]] = fitness[better]
        return tried[~better]


def bits(position: np.ndarray) -> np.ndarray:
    """A position read as yes or no in each dimension (Eq. 17 of the BLOEO paper)."""
    return position > 0.5
