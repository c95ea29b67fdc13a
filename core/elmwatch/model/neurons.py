"""The arithmetic of a hidden layer, which training and scoring share to the last bit."""

from typing import Any, TypeAlias

import numpy as np

from elmwatch.compiled import Record, helper, kernel
from elmwatch.model.lanes import LANES, load, multiply_add, new_block, spread, store

Layer: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]  # neurons, planes and terms


@helper
def _sigmoid(value: Any) -> Any:
    """1 / (2 + m) with m = exp(-x) - 1: a series at x / 32, then five doublings by m (m + 2)."""
    small = max(min(value, spread(17)), spread(-17)) * spread(-1 / 32)
    series = spread(1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1):
        series = multiply_add(series, small, spread(1 / factorial))
    grown = series * small
    for _ in range(5):
        grown = grown * (grown + spread(2))
    return spread(1) / (grown + spread(2))


@helper
def _output(
    neuron: Record, planes: np.ndarray, terms: np.ndarray, sigmoid: bool, block: np.ndarray
) -> Any:
    lowest = spread(np.inf if sigmoid else 1)
    for plane_index in range(neuron.start, neuron.stop):
        plane = planes[plane_index]
        height = spread(plane.bias)
        for term_index in range(plane.start, plane.stop):
            term = terms[term_index]
            height = multiply_add(load(block, term.feature), spread(term.weight), height)
        lowest = min(height, lowest)
    return _sigmoid(lowest) if sigmoid else max(lowest, spread(0))


@helper
def sum_neurons(
    layer: Layer, sigmoid: bool, weights: np.ndarray, start: int, stop: int, block: np.ndarray
) -> Any:
    """The weighted sum of a run of neurons, for each row of a block of features."""
    neurons, planes, terms = layer
    total = spread(0)
    for index in range(start, stop):
        output = _output(neurons[index], planes, terms, sigmoid, block)
        total = multiply_add(output, spread(weights[index]), total)
    return total


@helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(min(len(source), len(target))):
        target[row] = source[row]


@kernel
def apply_layer(
    layer: Layer,
    sigmoid: bool,
    weights: np.ndarray,
    bias: float,
    used: np.ndarray,
    encoded: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Shares the neurons out evenly among the rows of `sums`: one each, or all in one."""
    block, result = new_block(len(encoded)), new_block(1)
    share = len(weights) // max(len(sums), 1)
    for first in range(0, encoded.shape[1], LANES):
        for feature in used:
            _copy(encoded[feature, first:], block[feature])
        for index in range(len(sums)):
            total = sum_neurons(layer, sigmoid, weights, index * share, (index + 1) * share, block)
            store(result, 0, total + spread(bias))
            _copy(result[0], sums[index, first:])
