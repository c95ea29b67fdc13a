"""The random hidden layer. The paper does not say from what distribution it is drawn."""

import numpy as np

from elmwatch.model.layer import HiddenLayer

RISE = 8  # how much a neuron's input grows from one of its two rows to the other
CONCENTRATION = 0.05  # small, so that a few features take most of the rise
FEWEST_SHARING = 2  # about; neurons of one feature each could only add up their effects
SMALLEST_GAP = 1e-4  # bounds the weights, which would magnify float32's rounding


def draw_sigmoids(inputs: np.ndarray, count: int, random: np.random.Generator) -> HiddenLayer:
    """Neurons that each turn on between two random rows of `inputs`, whatever their labels.

    Flow features are so heavy-tailed that standard scaling leaves most rows almost on one point,
    where weights of a fixed size cannot tell them apart. The gap between two rows sets the size.
    """
    features = inputs.shape[1]
    off, on = inputs[random.integers(len(inputs), size=(2, count))].astype(np.float64)
    gap = on - off
    concentration = max(CONCENTRATION, FEWEST_SHARING / features)
    shares = random.gamma(concentration, size=gap.shape) * (gap != 0) + np.finfo(float).tiny
    shares /= shares.sum(axis=1, keepdims=True)
    weights = RISE * shares * gap / (gap**2 + SMALLEST_GAP**2)
    biases = -(weights * (on + off) / 2).sum(axis=1)
    return HiddenLayer.dense(np.arange(features), weights, biases)
