"""The check node: one extreme learning machine that says whether a row is one type of attack."""

from dataclasses import dataclass

import numpy as np

from elmwatch.model.checks import require, require_moderate
from elmwatch.model.layer import HiddenLayer

BENIGN = "benign"


@dataclass(frozen=True, eq=False)
class CheckNode:
    """Its score is `output_weights @ neurons + output_bias`, and it fires above its threshold.

    Training aims the score at +1 for the attack and -1 for other rows. It is not a probability.
    """

    attack_type: str
    layer: HiddenLayer
    output_weights: np.ndarray
    output_bias: float = 0.0
    threshold: float = 0.0
    accuracy: float = 0.0  # balanced, on validation rows

    def __post_init__(self) -> None:
        is_name = isinstance(self.attack_type, str) and self.attack_type.isprintable()
        require(is_name and self.attack_type not in ("", BENIGN), "a node must name an attack")
        require(self.output_weights.shape == (len(self.layer),), "each neuron needs one weight")
        require_moderate("output weights", self.output_weights, float(self.output_bias))
        require_moderate("thresholds", float(self.threshold))
        require(0 <= self.accuracy <= 1, "an accuracy must be between 0 and 1")

    def scores(self, encoded: np.ndarray) -> np.ndarray:
        """Features of shape (features, rows) -> a score for each row."""
        return self.layer.weighted_sum(encoded, self.output_weights, self.output_bias)
