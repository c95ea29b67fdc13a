"""Check nodes from the most accurate down. The first to fire names the attack."""

from collections.abc import Iterable

import numpy as np

from elmwatch.compiled import helper, kernel
from elmwatch.model.checks import as_matrix, require, require_names
from elmwatch.model.encoding import Encoding, encode_feature
from elmwatch.model.lanes import LANES, new_block, spread, store
from elmwatch.model.layer import HiddenLayer
from elmwatch.model.neurons import sum_neurons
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
        self._encoding = encoding

        # The kernel sees all nodes as one layer, which reads only the features that it uses.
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
        inputs = as_matrix(inputs, len(self._encoding.columns))
        verdicts = np.empty(inputs.shape[1], np.int32)
        leads = np.empty(inputs.shape[1], np.float32)
        _judge(*self._arrays, *self._layer, inputs, verdicts, leads)
        return verdicts, leads

    def scores(self, inputs: np.ndarray, nodes: slice = slice(None)) -> np.ndarray:
        """Raw inputs -> those nodes' scores before their thresholds, of shape (nodes, rows)."""
        encoded = self._encoding.encode(inputs)
        return np.stack([node.scores(encoded) for node in self.nodes[nodes]])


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
    layer = neurons, planes, terms  # numba takes longer to accept a tuple from Python
    for first in range(0, inputs.shape[1], LANES):
        last = min(first + LANES, inputs.shape[1])
        for index, feature in enumerate(features):
            encode_feature(feature, inputs[feature.column, first:last], block[index])
        verdicts[first:last], leads[first:last] = NO_NODE, -np.inf
        for index, node in enumerate(nodes):
            total = sum_neurons(layer, node.sigmoid, weights, node.start, node.stop, block)
            store(result, 0, total + spread(node.bias))
            if _claim(index, node.threshold, result[0], verdicts[first:last], leads[first:last]):
                break


@helper
def _claim(
    node: int, threshold: float, scores: np.ndarray, verdicts: np.ndarray, leads: np.ndarray
) -> bool:
    """Gives the node the open rows that it fires on, and says whether none is left."""
    any_open = False
    for row in range(len(leads)):
        lead, was_open = scores[row] - threshold, leads[row] <= 0
        verdicts[row] = node if was_open & (lead > 0) else verdicts[row]
        leads[row] = lead if was_open & (lead > leads[row]) else leads[row]
        any_open |= was_open & (lead <= 0)
    return not any_open
