"""A small bundle made by hand, with every kind of feature and neuron."""

import numpy as np

from elmwatch.model.bundle import Bundle
from elmwatch.model.layer import HiddenLayer
from elmwatch.model.node import CheckNode
from elmwatch_trainer.preprocessing import fit_encoding

COLUMNS = ("bytes", "packets", "seconds", "service")
CATEGORIES = {"service": ("dns", "http", "ssh")}


def some_inputs(rows, seed=0):
    random = np.random.default_rng(seed)
    numbers = np.exp(random.normal(2, 3, (3, rows)))
    return np.vstack([numbers, random.integers(3, size=rows)]).astype(np.float32)


def some_bundle():
    random = np.random.default_rng(1)
    encoding = fit_encoding(some_inputs(500), COLUMNS, CATEGORIES)

    def sparse():
        planes = random.integers(1, 4, 20)
        terms = random.integers(1, 3, planes.sum())
        features = random.choice([0, 2, 3, 4, 5], terms.sum())
        biases, weights = random.normal(1, 1, len(terms)), random.normal(size=len(features))
        return HiddenLayer.from_counts("clipped", planes, terms, biases, features, weights)

    def node(name, layer, accuracy):
        made = CheckNode(name, layer, random.normal(size=20).astype(np.float32), 0.5)
        threshold = float(np.quantile(made.scores(encoding.encode(some_inputs(500))), 0.7))
        return CheckNode(name, layer, made.output_weights, 0.5, threshold, accuracy)

    dense = HiddenLayer.dense(np.array([0, 2]), random.normal(0, 9, (20, 2)), random.random(20))
    nodes = node("scan", sparse(), 0.8), node("flood", dense, 0.9), node("bot", sparse(), 0.7)
    return Bundle("made", "table", encoding, nodes, {"bytes": 7.0}, {"seed": 1})
