"""What a recipe is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from elmwatch.model.node import CheckNode
from elmwatch_trainer.options import Options

ALWAYS_TRAINS = -1  # the fold of a row that is never held out


@dataclass(frozen=True)
class Problem:
    """The training rows. Each fold is held out in turn, to validate what the other rows taught."""

    encoded: np.ndarray  # float32, (features, rows)
    feature_names: tuple[str, ...]
    classes: tuple[str, ...]  # benign first
    labels: np.ndarray  # each row's place in `classes`
    weights: np.ndarray  # above 0, and 1 on average
    folds: np.ndarray  # 0, 1, ... or ALWAYS_TRAINS

    @property
    def attacks(self) -> range:
        return range(1, len(self.classes))

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1


# The facts are plain JSON, and become part of the bundle's.
Recipe: TypeAlias = Callable[[Problem, Options], tuple[list[CheckNode], dict[str, Any]]]
