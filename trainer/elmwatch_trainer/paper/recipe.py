"""Select features, fit each attack against as many benign rows, and tune each node's width."""

from typing import Any

import numpy as np

from elmwatch.errors import InputError
from elmwatch.model.node import CheckNode
from elmwatch_trainer.jobs import run_jobs
from elmwatch_trainer.optimisers import minimise
from elmwatch_trainer.options import NONE, Options
from elmwatch_trainer.paper.nested import NestedElms
from elmwatch_trainer.paper.sigmoids import draw_sigmoids
from elmwatch_trainer.problem import Problem
from elmwatch_trainer.selection import Rows, Search, choose_features

SELECTION = Search("bgwo", agents=50, iterations=100, size_penalty=0, balanced=True)
TUNER, AGENTS, ITERATIONS = "aoa", 75, 100
FEWEST_NEURONS, MOST_NEURONS = 10, 4000


def fit_nodes(problem: Problem, options: Options) -> tuple[list[CheckNode], dict[str, Any]]:
    features, selection = choose_features(problem, options, SELECTION)
    tasks = [(attack, features[attack], options) for attack in problem.attacks]
    fitted = run_jobs(_fit_node, tasks, problem, "Fitting nodes")
    tuning = {node.attack_type: facts for node, facts in fitted if facts}
    return [node for node, _ in fitted], {"selection": selection, "tuning": tuning}


def _fit_node(
    problem: Problem, task: tuple[int, np.ndarray, Options]
) -> tuple[CheckNode, dict[str, Any]]:
    attack, features, options = task
    return Candidates(problem, attack, features, options).tuned(options.tune or TUNER)


class Candidates:
    """One attack's node at every width, each with its accuracy on the validation rows."""

    def __init__(self, problem: Problem, attack: int, features: np.ndarray, options: Options):
        random = np.random.default_rng([options.seed, attack])

        def subset(part: np.ndarray) -> Rows:
            rows = against_benign(problem.labels, attack, part, random)
            if not len(rows):
                raise InputError(
                    f"{problem.classes[attack]} has too few rows to both train and validate on. "
                    "Add more, or leave that class out."
                )
            inputs = problem.encoded[np.ix_(features, rows)].T
            return Rows.of(inputs, problem.labels[rows] == attack, problem.weights[rows]).balanced()

        self.train, self.validation = subset(problem.folds != 0), subset(problem.folds == 0)
        layer = draw_sigmoids(self.train.inputs, options.max_neurons or MOST_NEURONS, random)
        self.elms = NestedElms(layer, self.train)
        self.accuracies = self.elms.accuracies(self.validation)
        self.attack_type, self._features = problem.classes[attack], features
        self._seed = int(random.integers(2**32))

    def tuned(self, tuner: str) -> tuple[CheckNode, dict[str, Any]]:
        """The node that an optimiser settles on, and the facts of its search."""
        if tuner == NONE:
            return self._node(len(self.accuracies)), {}

        def error(position: np.ndarray) -> float:
            return 1 - self.accuracies[self.width(position) - 1]

        best = minimise(tuner, error, 1, agents=AGENTS, iterations=ITERATIONS, seed=self._seed)
        neurons = self.width(best.position)
        facts = {"optimiser": tuner, "settings": {"neurons": neurons}, "curve": best.curve.tolist()}
        return self._node(neurons), facts

    def width(self, position: np.ndarray) -> int:
        return round(FEWEST_NEURONS + position[0] * (len(self.accuracies) - FEWEST_NEURONS))

    def _node(self, neurons: int) -> CheckNode:
        layer = self.elms.layer[:neurons].renumbered(self._features)
        weights = self.elms.output_weights(neurons).astype(np.float32)
        accuracy = float(self.accuracies[neurons - 1])
        return CheckNode(self.attack_type, layer, weights, accuracy=accuracy)


def against_benign(
    labels: np.ndarray, attack: int, part: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The indices of an attack's rows in a part of the table, and of as many benign rows."""
    sides = [np.flatnonzero(part & (labels == label)) for label in (attack, 0)]
    size = min(map(len, sides))
    return np.concatenate([random.choice(side, size, replace=False) for side in sides])
