"""Growing one machine in rounds, as in an incremental ELM."""

from dataclasses import dataclass

import numpy as np

from elmwatch.model.layer import HiddenLayer
from elmwatch_trainer.default.drawing import draw_neurons
from elmwatch_trainer.default.sampling import Task, difficulty
from elmwatch_trainer.default.solving import design_matrix, most_useful, solve_weights

CANDIDATES = 128  # neurons drawn in a round
POOL_ROWS = 1000  # that they are drawn between
ROUND_ROWS = 4000  # that they are chosen and fitted on
FINAL_ROWS = 16_000
RIDGE = 16.0
DRAW_RIDGE = 3.0  # weak, so that a small cluster can win a ramp
LEAST_GAIN = 0.5  # in loss, of which a row that is plainly wrong has about 4
MEMORY = 0.7  # a row that was hard stays likely in later samples, or they would undo its repair


@dataclass(frozen=True)
class Machine:
    layer: HiddenLayer  # in the order of choosing, so the first neurons make a smaller machine
    weights: np.ndarray  # the bias, then one for each neuron

    def scores(self, encoded: np.ndarray) -> np.ndarray:
        return self.layer.weighted_sum(encoded, self.weights[1:], self.weights[0])

    def refitted(self, task: Task, ridge: float, steps: int) -> "Machine":
        design = design_matrix(self.layer, task)
        return Machine(self.layer, solve_weights(design, task, ridge, self.weights, steps))

    def first(self, neurons: int) -> "Machine":
        return Machine(self.layer[:neurons], self.weights[: neurons + 1])


def grow(
    task: Task, plan: list[np.ndarray], max_neurons: int, random: np.random.Generator
) -> tuple[Machine, np.ndarray]:
    """A machine for the task, and how hard each row was. The plan has each round's features."""
    none = np.empty(0, np.intp)
    empty = HiddenLayer.from_counts("clipped", none, none, none, none, none)
    machine = Machine(empty, np.array([np.average(task.signs, weights=task.costs)], np.float64))
    hardness = np.zeros_like(task.costs)
    for number, features in enumerate(plan, 1):
        scores = machine.scores(task.encoded)
        hardness = np.maximum(MEMORY * hardness, difficulty(task, scores))
        sample, _ = task.sample(hardness, ROUND_ROWS, random)
        room = int(np.ceil(max_neurons * (number / len(plan)) ** 1.5)) - len(machine.layer)
        pool, places = task.sample(hardness, POOL_ROWS, random)
        features = _favouring_proven(features, machine.layer, random)
        drawn = draw_neurons(pool, scores[places], features, CANDIDATES, DRAW_RIDGE, random)
        machine = _extended(machine, drawn, sample, room)
    return machine, np.maximum(MEMORY * hardness, difficulty(task, machine.scores(task.encoded)))


def settle(
    machine: Machine, task: Task, hardness: np.ndarray, ridge: float, random: np.random.Generator
) -> Machine:
    """The last fit, on a sample that is large enough to hold nearly every row that matters."""
    return machine.refitted(task.sample(hardness, FINAL_ROWS, random)[0], ridge, steps=8)


def _extended(machine: Machine, drawn: HiddenLayer, sample: Task, room: int) -> Machine:
    design, candidates = design_matrix(machine.layer, sample), drawn.outputs(sample.encoded)
    taken = most_useful(design, candidates, sample, machine.weights, RIDGE, room, LEAST_GAIN)
    weights = np.append(machine.weights, np.zeros(len(taken)))
    weights = solve_weights(np.vstack([design, candidates[taken]]), sample, RIDGE, weights, steps=3)
    return Machine(HiddenLayer.joined([machine.layer, drawn[taken]]), weights)


def _favouring_proven(
    features: np.ndarray, layer: HiddenLayer, random: np.random.Generator
) -> np.ndarray:
    """The features, and as many again from those that the kept neurons read."""
    proven = layer.terms["feature"] if len(layer) else features
    return np.append(features, random.choice(proven, len(features)))
