"""Drawing sparse neurons between pairs of rows that a machine still confuses.

A neuron starts at an anchor, a row inside the margin. Each of its planes is a ramp over one or two
features, from 0 near a rival (a row of the other class that the neuron is still on for) to 1 near
the anchor. Of a few such random ramps, the one that best matches the errors is kept.
"""

import numpy as np

from elmwatch.compiled import Record, helper, kernel
from elmwatch.model.lanes import LANES, load, multiply_add, new_block, spread, store, total
from elmwatch.model.layer import HiddenLayer
from elmwatch_trainer.default.sampling import Task, nearness

MAX_INPUTS = 6
TRIES = 16  # random ramps for each plane
OBLIQUE = 0.3  # the share of them that read two features
NARROWEST = 0.05  # a ramp's width, as a share of the way from rival to anchor
LEAST_STEP = 0.03  # by which a further plane must raise the gain, or it would only fit noise
LEAST_GAP = 1e-4  # between two values; across less, float32 could not hold a ramp

_RAMP = np.dtype([("inputs", "i4"), ("features", "i4", 2), ("weights", "f4", 2), ("bias", "f4")])


def draw_neurons(
    task: Task,
    scores: np.ndarray,
    features: np.ndarray,
    count: int,
    ridge: float,
    random: np.random.Generator,
) -> HiddenLayer:
    """Up to `count` neurons that read the given features. A repeated feature is likelier."""
    features, choices = np.unique(features, return_inverse=True)
    pulls = task.costs * task.signs * task.shortfalls(scores)
    ramps = np.zeros((count, MAX_INPUTS), _RAMP)
    if pulls.any():
        # Rows that are plainly wrong anchor far more often than the many that are merely unsure.
        urgency = np.abs(pulls, dtype=np.float64) * task.shortfalls(scores) ** 2
        anchors = random.choice(len(pulls), count, p=urgency / urgency.sum())
        stiffness = task.costs * nearness(task.signs, scores)
        rows = _in_blocks(task.encoded[features]), _in_blocks(pulls), _in_blocks(stiffness)
        _draw(*rows, task.signs, anchors, choices, ridge, int(random.integers(2**32)), ramps)
    plane_counts = np.count_nonzero(ramps["inputs"], axis=1)
    ramps = ramps[ramps["inputs"] > 0]
    used = np.arange(2) < ramps["inputs"][:, None]
    terms = features[ramps["features"][used]], ramps["weights"][used]
    return HiddenLayer.from_counts(
        "clipped", plane_counts[plane_counts > 0], ramps["inputs"], ramps["bias"], *terms
    )


def _in_blocks(values: np.ndarray) -> np.ndarray:
    """(..., rows) -> (..., blocks, LANES), padded with zeros."""
    *outer, rows = values.shape
    blocks = new_block(int(np.prod(outer)) * -(-rows // LANES))
    blocks.reshape(*outer, -1)[..., :rows] = values
    return blocks.reshape(*outer, -1, LANES)


@kernel
def _draw(
    pool: np.ndarray,
    pulls: np.ndarray,
    stiffness: np.ndarray,
    signs: np.ndarray,
    anchors: np.ndarray,
    choices: np.ndarray,
    ridge: float,
    seed: int,
    ramps: np.ndarray,
) -> None:
    np.random.seed(seed)  # numba's own generator, of which each thread has one
    outputs, narrowed = new_block(len(pulls)), new_block(len(pulls))
    rivals, tried = np.empty(len(signs), np.intp), np.zeros(1, _RAMP)
    for neuron, anchor in enumerate(anchors):
        outputs[:] = 1
        best, spare = -np.inf, MAX_INPUTS
        for plane in range(MAX_INPUTS):
            rival_count = _list_rivals(signs, anchor, outputs, rivals)
            for _ in range(TRIES if rival_count and spare else 0):
                rival = rivals[_below(rival_count)]
                if _draw_ramp(pool, choices, anchor, rival, spare, tried[0]):
                    _narrow(pool, tried[0], outputs, narrowed)
                    gain = _gain(narrowed, signs[anchor], pulls, stiffness, ridge)
                    if gain > best:
                        best, ramps[neuron, plane] = gain, tried[0]
            if not ramps[neuron, plane].inputs:
                break
            best += LEAST_STEP * abs(best)
            spare -= ramps[neuron, plane].inputs
            _narrow(pool, ramps[neuron, plane], outputs, outputs)


@helper
def _below(limit: int) -> int:
    return int(np.random.random() * limit)


@helper
def _list_rivals(signs: np.ndarray, anchor: int, outputs: np.ndarray, rivals: np.ndarray) -> int:
    count, sign = 0, signs[anchor]
    for row in range(len(signs)):
        rivals[count] = row
        count += (signs[row] != sign) & (outputs.flat[row] > 0.25)
    return count


@helper
def _draw_ramp(
    pool: np.ndarray, choices: np.ndarray, anchor: int, rival: int, spare: int, ramp: Record
) -> bool:
    """Fills in a random ramp, unless it finds no feature that tells the two rows apart."""
    wanted = 2 if spare > 1 and np.random.random() < OBLIQUE else 1
    ramp.inputs, ramp.weights[1] = 0, 0
    at_rival = distance = 0.0
    for _ in range(16):
        feature = choices[_below(len(choices))]
        start = pool[feature].flat[rival]
        gap = pool[feature].flat[anchor] - start
        if abs(gap) > LEAST_GAP:
            ramp.features[ramp.inputs], ramp.weights[ramp.inputs] = feature, gap
            ramp.inputs += 1
            at_rival += gap * start
            distance += gap * gap
            if ramp.inputs == wanted:
                break
    width = NARROWEST + (1 - NARROWEST) * np.random.random()
    foot = (1 - width) * np.random.random()
    for term in range(ramp.inputs):
        ramp.weights[term] /= distance * width
    ramp.bias = -(at_rival / distance + foot) / width
    return ramp.inputs > 0


@helper
def _narrow(pool: np.ndarray, ramp: Record, outputs: np.ndarray, narrowed: np.ndarray) -> None:
    """The outputs of a neuron once the ramp is added to it."""
    first, second = pool[ramp.features[0]], pool[ramp.features[ramp.inputs - 1]]
    bias, weight, other_weight = spread(ramp.bias), spread(ramp.weights[0]), spread(ramp.weights[1])
    for block in range(len(outputs)):
        height = multiply_add(load(first, block), weight, bias)
        height = multiply_add(load(second, block), other_weight, height)
        store(narrowed, block, min(max(height, spread(0)), load(outputs, block)))


@helper
def _gain(
    outputs: np.ndarray, sign: float, pulls: np.ndarray, stiffness: np.ndarray, ridge: float
) -> float:
    """The root of the fall in loss that this neuron alone would give, in the anchor's favour."""
    pull = resistance = spread(0)
    for block in range(len(outputs)):
        output = load(outputs, block)
        pull = multiply_add(output, load(pulls, block), pull)
        resistance = multiply_add(output * output, load(stiffness, block), resistance)
    return sign * total(pull) / np.sqrt(total(resistance) + ridge)
