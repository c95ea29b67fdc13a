"""Check nodes from the most accurate down. The first to fire names the attack."""

from collections.abc import Iterable

import numpy as np

from elmwatch.compiled import Record, helper, kernel
from elmwatch.model.checks import as_matrix, require, require_names
from elmwatch.model.encoding import Encoding, encode_feature
from elmwatch.model.lanes import LANES, multiply_add, new_block, spread, store
from elmwatch.model.layer import HiddenLayer, neuron_output
from elmwatch.model.node import CheckNode

NO_NODE = -1  # the verdict on a row that passes every node

_NODE = np.dtype(
    [("start", "u4"), ("stop", "u4"), ("sigmoid", "?"), ("bias", "f4"), ("threshold", "f4")],
    align=True,
)


class Hierarchy:
    """Nodes of equal accuracy keep the order given. Any number of threads may score at once."""

    def __init__(self, nodes: Iterable[CheckNode], encoding: Encoding) -> None:
        self.nodes = tuple(sorted(nodes, key=lambda node: -node.accuracy))
        require(self.nodes, "a hierarchy needs a node")
        require_names("attack types", tuple(node.attack_type for node in self.nodes))
        self._width = len(encoding.columns)

        # The kernels see all nodes as one layer, which reads only the features that it uses.
        layer = HiddenLayer.joined([node.layer for node in self.nodes])
        used = layer.features
        require(np.all(used < len(encoding.features)), "a neuron reads an absent feature")
        layer = layer.renumbered(np.searchsorted(used, np.arange(len(encoding.features))))
        records, stop = np.zeros(len(self.nodes), _NODE), 0
        for index, node in enumerate(self.nodes):
            start, stop = stop, stop + len(node.layer)
            sigmoid = node.layer.activation == "sigmoid"
            records[index] = start, stop, sigmoid, node.output_bias, node.threshold
        weights = np.concatenate([node.output_weights for node in self.nodes], dtype=np.float32)
        self._arrays = encoding.features[used], records, weights
        self._layer = layer.neurons, layer.planes, layer.terms

    def judge(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Raw inputs of shape (columns, rows) -> each row's node or NO_NODE, and its score.

        The score is the node's lead over its threshold. For a row that no node claims, it is that
        of the node that came nearest, so a score is above 0 exactly when the row is flagged.
        """
        inputs = as_matrix(inputs, self._width)
        verdicts = np.empty(inputs.shape[1], np.int32)
        leads = np.empty(inputs.shape[1], np.float32)
        _judge(*self._arrays, *self._layer, inputs, verdicts, leads)
        return verdicts, leads

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        """Raw inputs -> every node's score before its threshold, of shape (nodes, rows)."""
        inputs = as_matrix(inputs, self._width)
        scores = np.empty((len(self.nodes), inputs.shape[1]), np.float32)
        _scores(*self._arrays, *self._layer, inputs, scores)
        return scores


@helper
def _fill_block(features: np.ndarray, inputs: np.ndarray, first: int, block: np.ndarray) -> int:
    """Encodes the rows from `first` on, and says how many the block holds."""
    count = min(LANES, inputs.shape[1] - first)
    for index in range(len(features)):
        feature = features[index]
        encode_feature(feature, inputs[feature.column, first : first + count], block[index])
    return count


@helper
def _score_block(
    node: Record, weights: np.ndarray, layer: tuple, block: np.ndarray, result: np.ndarray
) -> None:
    neurons, planes, terms = layer
    score = spread(node.bias)
    for index in range(node.start, node.stop):
        output = neuron_output(neurons[index], planes, terms, node.sigmoid, block)
        score = multiply_add(output, spread(weights[index]), score)
    store(result, 0, score)


@kernel
def _judge(
    features: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    neurons: np.ndarray,
    planes: np.ndarray,
    terms: np.ndarray,
    inputs: np.ndarray,
    verdicts: np.ndarray,
    leads: np.ndarray,
) -> None:
    block, result = new_block(len(features)), new_block(1)
    for first in range(0, inputs.shape[1], LANES):
        count = _fill_block(features, inputs, first, block)
        verdict, lead = verdicts[first:], leads[first:]
        for row in range(count):
            verdict[row], lead[row] = NO_NODE, -np.inf
        for index in range(len(nodes)):
            _score_block(nodes[index], weights, (neurons, planes, terms), block, result)
            threshold, undecided = nodes[index].threshold, False
            for row in range(count):
                candidate, was_open = result[0, row] - threshold, lead[row] <= 0
                verdict[row] = index if was_open & (candidate > 0) else verdict[row]
                lead[row] = candidate if was_open & (candidate > lead[row]) else lead[row]
                undecided |= was_open & (candidate <= 0)
            if not undecided:
                break


@kernel
def _scores(
    features: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    neurons: np.ndarray,
    planes: np.ndarray,
    terms: np.ndarray,
    inputs: np.ndarray,
    scores: np.ndarray,
) -> None:
    block, result = new_block(len(features)), new_block(1)
    for first in range(0, inputs.shape[1], LANES):
        count = _fill_block(features, inputs, first, block)
        for index in range(len(nodes)):
            _score_block(nodes[index], weights, (neurons, planes, terms), block, result)
            score = scores[index, first:]
            for row in range(count):
                score[row] = result[0, row]
