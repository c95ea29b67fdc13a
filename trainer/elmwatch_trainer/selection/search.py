"""The search for a subset of features: an optimiser proposes masks and a classifier scores them."""

from dataclasses import dataclass

import numpy as np

from elmwatch.errors import InputError
from elmwatch_trainer.optimisers import minimise, optimiser
from elmwatch_trainer.optimisers.swarm import bits
from elmwatch_trainer.selection.classifiers import CLASSIFIERS
from elmwatch_trainer.selection.rows import Rows

FOLDS = 10


@dataclass(frozen=True)
class Search:
    """How to search. The defaults are the BLOEO paper's, on a sample of the rows."""

    optimiser: str = "bloeo"
    fitness: str = "knn"
    agents: int = 20
    iterations: int = 100
    size_penalty: float = 0.01  # β in Eq. 18 of the BLOEO paper
    rows: int = 2000  # the most that are sampled from the training rows, and from the validation
    balanced: bool = False  # every class counts the same, however rare
    from_all: bool = False  # start from all features, so that a subset must beat them

    def __post_init__(self) -> None:
        optimiser(self.optimiser)
        if self.fitness not in CLASSIFIERS:
            raise InputError(f"The fitness is {' or '.join(CLASSIFIERS)}, not '{self.fitness}'.")


@dataclass(frozen=True)
class Selection:
    mask: np.ndarray
    error: float  # on the rows that guided the search, so it flatters
    fitness: float
    curve: np.ndarray


class SubsetError:
    """The weighted error of a classifier that sees only some features, each subset scored once.

    It is measured on the validation rows, or without them by ten-fold cross-validation.
    """

    def __init__(self, train: Rows, validation: Rows | None, fitness: str, seed: int) -> None:
        splits = _folds(train) if validation is None else [(train, validation)]
        self._classifiers = [CLASSIFIERS[fitness](fit, held.inputs, seed) for fit, held in splits]
        self._labels = np.concatenate([held.labels for _, held in splits])
        self._weights = np.concatenate([held.weights for _, held in splits])
        self._known: dict[bytes, float] = {}

    def __call__(self, mask: np.ndarray) -> float:
        key = mask.tobytes()
        if key not in self._known:
            predicted = np.concatenate([each.predict(mask) for each in self._classifiers])
            self._known[key] = float(np.average(predicted != self._labels, weights=self._weights))
        return self._known[key]


def select_features(
    train: Rows, validation: Rows | None, search: Search, seed: int = 0
) -> Selection:
    """The best subset found. It is never empty, and holds no feature that is constant."""
    random = np.random.default_rng(seed)

    def sample(rows: Rows) -> Rows:
        return (rows.balanced() if search.balanced else rows).sample(search.rows, random)

    samples = sample(train), None if validation is None else sample(validation)
    error = SubsetError(*samples, search.fitness, seed)
    varies = np.ptp(train.inputs, axis=0) > 0
    if not varies.any():
        raise InputError("Every feature is constant, so there is nothing to choose between.")

    def mask_at(position: np.ndarray) -> np.ndarray:
        mask = np.zeros_like(varies)
        mask[varies] = bits(position)
        return mask if mask.any() else varies

    def fitness(position: np.ndarray) -> float:
        mask = mask_at(position)
        return (1 - search.size_penalty) * error(mask) + search.size_penalty * mask.mean()  # Eq. 18

    dimensions = np.count_nonzero(varies)
    best = minimise(
        search.optimiser,
        fitness,
        int(dimensions),
        agents=search.agents,
        iterations=search.iterations,
        seed=int(random.integers(2**32)),
        start=np.ones(dimensions) if search.from_all else None,
    )
    mask = mask_at(best.position)
    return Selection(mask, error(mask), best.fitness, best.curve)


def _folds(rows: Rows) -> list[tuple[Rows, Rows]]:
    fold = np.arange(len(rows)) % FOLDS  # a sample is already shuffled
    return [(rows.take(fold != held), rows.take(fold == held)) for held in np.unique(fold)]
