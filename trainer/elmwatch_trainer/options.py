"""What a user may choose about a training."""

from dataclasses import dataclass

from elmwatch.errors import InputError
from elmwatch_trainer.optimisers import CONTINUOUS, OPTIMISERS
from elmwatch_trainer.preprocessing import SCALINGS

RECIPES = ("default", "paper")
FITNESSES = ("knn", "elm")
NONE = "none"


@dataclass(frozen=True)
class Options:
    """A choice that is left at None is the recipe's own."""

    recipe: str = "default"
    seed: int = 0
    select: str | None = None  # the optimiser that selects features, or NONE
    fitness: str | None = None  # the classifier that rates a set of features
    per_attack: bool = False  # select for each node, not once for the hierarchy
    tune: str | None = None  # the optimiser that tunes each node, or NONE
    false_alarms: float | None = None  # the share of benign rows that the hierarchy may flag
    max_neurons: int | None = None  # in one node
    scaling: str | None = None  # one of preprocessing.SCALINGS
    scheduler: str | None = None  # the address of a Dask scheduler
    dialect: str | None = None  # for captures: the bundle to build, live or records
    without_sources: tuple[str, ...] = ()  # for captures: the sources to leave out

    def __post_init__(self) -> None:

        choices = {
            "recipe": RECIPES,
            "select": (*OPTIMISERS, NONE),
            "fitness": FITNESSES,
            "tune": (*CONTINUOUS, NONE),
            "scaling": SCALINGS,
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"--{name} cannot be '{value}'. Choose from {', '.join(allowed)}.")
        if not 0 <= self.seed < 2**32:
            raise InputError("--seed must be between 0 and 4294967295.")
        if self.false_alarms is not None and not 0 <= self.false_alarms < 1:
            raise InputError("--false-alarms is a share of benign rows: give 0.001 for 0.1%.")
        if self.max_neurons is not None and not 10 <= self.max_neurons <= 10_000:
            raise InputError("--max-neurons must be between 10 and 10000.")
