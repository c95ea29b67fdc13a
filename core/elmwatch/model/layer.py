"""The hidden layer of an extreme learning machine: neurons that are drawn, and never trained.

A plane is a weighted sum of some features, plus a bias. A neuron is the activation of the lowest
of its planes. With one plane it is the usual neuron; with several it is on only where all are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from elmwatch.model.checks import as_matrix, require, require_moderate, require_records
from elmwatch.model.neurons import apply_layer

ACTIVATIONS = ("clipped", "sigmoid")  # clipped is linear between 0 and 1, and flat outside

# Each record owns a run of the next array: neurons own planes, and planes own terms.
NEURON = np.dtype([("start", "<u4"), ("stop", "<u4")])
PLANE = np.dtype([("start", "<u4"), ("stop", "<u4"), ("bias", "<f4")])
TERM = np.dtype([("feature", "<u4"), ("weight", "<f4")])


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    activation: str
    neurons: np.ndarray
    planes: np.ndarray
    terms: np.ndarray

    def __post_init__(self) -> None:
        require(self.activation in ACTIVATIONS, "the activation is unknown")
        require_records("neurons", self.neurons, NEURON)
        require_records("planes", self.planes, PLANE)
        require_records("terms", self.terms, TERM)
        require(_tiles(self.neurons, len(self.planes)), "the neurons do not match their planes")
        require(_tiles(self.planes, len(self.terms)), "the planes do not match their terms")
        require_moderate("weights", self.planes["bias"], self.terms["weight"])

    @classmethod
    def from_counts(
        cls,
        activation: str,
        plane_counts: np.ndarray,
        term_counts: np.ndarray,
        biases: np.ndarray,
        features: np.ndarray,
        weights: np.ndarray,
    ) -> Self:
        """From a count for each neuron, a count and bias for each plane, and all terms in order."""
        planes, terms = _runs(term_counts, PLANE), np.empty(len(features), TERM)
        planes["bias"], terms["feature"], terms["weight"] = biases, features, weights
        return cls(activation, _runs(plane_counts, NEURON), planes, terms)

    @classmethod
    def dense(cls, features: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> Self:
        """Sigmoid neurons that all read the same features. Weights are (neurons, features)."""
        ones = np.ones(len(biases), int)
        every = np.tile(features, len(biases))
        return cls.from_counts(
            "sigmoid", ones, ones * len(features), biases, every, weights.ravel()
        )

    @classmethod
    def joined(cls, layers: Sequence["HiddenLayer"]) -> Self:
        """All the layers' neurons in order, with the activation of the first."""
        neurons = np.concatenate([layer.neurons for layer in layers])
        planes = np.concatenate([layer.planes for layer in layers])
        terms = np.concatenate([layer.terms for layer in layers])
        return cls._from_records(layers[0].activation, neurons, planes, terms)

    @classmethod
    def _from_records(
        cls, activation: str, neurons: np.ndarray, planes: np.ndarray, terms: np.ndarray
    ) -> Self:
        counts = _lengths(neurons), _lengths(planes)
        return cls.from_counts(
            activation, *counts, planes["bias"], terms["feature"], terms["weight"]
        )

    def __len__(self) -> int:
        return len(self.neurons)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        neurons = self.neurons[chosen]
        planes = self.planes[_members(neurons)]
        return self._from_records(self.activation, neurons, planes, self.terms[_members(planes)])

    @property
    def features(self) -> np.ndarray:
        """The features that any neuron reads, in rising order."""
        return np.unique(self.terms["feature"]).astype(np.intp)

    def renumbered(self, numbers: np.ndarray) -> Self:
        """The same neurons, for an array in which feature i is at numbers[i]."""
        terms = self.terms.copy()
        terms["feature"] = numbers[terms["feature"]]
        return type(self)(self.activation, self.neurons, self.planes, terms)

    def outputs(self, encoded: np.ndarray) -> np.ndarray:
        """Features of shape (features, rows) -> the neurons' outputs, of shape (neurons, rows)."""
        return self._apply(encoded, np.ones(len(self), np.float32), 0, each=True)

    def weighted_sum(self, encoded: np.ndarray, weights: np.ndarray, bias: float) -> np.ndarray:
        """`weights @ outputs(encoded) + bias`, without storing the outputs."""
        require(weights.shape == (len(self),), "each neuron needs one weight")
        return self._apply(encoded, weights.astype(np.float32), bias, each=False)[0]

    def _apply(
        self, encoded: np.ndarray, weights: np.ndarray, bias: float, each: bool
    ) -> np.ndarray:
        encoded, used = as_matrix(encoded, len(encoded)), self.features
        require(np.all(used < len(encoded)), "a neuron reads an absent feature")
        layer = self.neurons, self.planes, self.terms
        sums = np.empty((len(self) if each else 1, encoded.shape[1]), np.float32)
        apply_layer(layer, self.activation == "sigmoid", weights, float(bias), used, encoded, sums)
        return sums


def _runs(counts: np.ndarray, dtype: np.dtype) -> np.ndarray:
    records = np.zeros(len(counts), dtype)
    records["stop"] = np.cumsum(counts)
    records["start"][1:] = records["stop"][:-1]
    return records


def _lengths(runs: np.ndarray) -> np.ndarray:
    return runs["stop"].astype(np.intp) - runs["start"]


def _members(runs: np.ndarray) -> np.ndarray:
    lengths = _lengths(runs)
    return np.repeat(runs["stop"] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _tiles(runs: np.ndarray, total: int) -> bool:
    """Whether the runs follow each other from 0 to the total, with none empty."""
    follow = np.array_equal(np.append(runs["start"], total), np.append(0, runs["stop"]))
    return follow and bool(np.all(_lengths(runs) > 0))
