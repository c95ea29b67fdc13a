"""From a problem to the nodes of a hierarchy."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmwatch.model.layer import HiddenLayer
from elmwatch.model.node import CheckNode
from elmwatch_trainer.default.growing import Machine, grow, settle
from elmwatch_trainer.default.sampling import Task
from elmwatch_trainer.default.thresholds import choose_thresholds, first_to_fire
from elmwatch_trainer.default.tuning import TRIAL_ROWS, Settings, Trial, tune
from elmwatch_trainer.jobs import run_jobs
from elmwatch_trainer.metrics import best_balanced_accuracy, summarise
from elmwatch_trainer.options import NONE, Options
from elmwatch_trainer.problem import ALWAYS_TRAINS, Problem
from elmwatch_trainer.selection import choose_features

MAX_NEURONS = 500
ROUNDS = 10
TUNER = "aoa"
BENIGN_COST = 3.0  # a false alarm is worse than an attack under the wrong name
BALANCE = 0.1  # the power of its rarity by which an attack's rows weigh more


@dataclass(frozen=True)
class _Fitted:
    node: CheckNode
    held_out_scores: np.ndarray
    tuning: dict[str, Any] | None


def fit_nodes(problem: Problem, options: Options) -> tuple[list[CheckNode], dict[str, Any]]:
    features, selection = choose_features(problem, options)
    jobs = [(attack, features[attack], options) for attack in problem.attacks]
    fitted = run_jobs(_fit_node, jobs, problem, "Fitting nodes")
    fitted.sort(key=lambda each: -each.node.accuracy)

    # From here on, classes are numbered in the hierarchy's order.
    classes = [problem.classes[0], *(each.node.attack_type for each in fitted)]
    held_out = problem.folds != ALWAYS_TRAINS
    labels = np.array([classes.index(name) for name in problem.classes])[problem.labels[held_out]]
    scores, weights = np.stack([each.held_out_scores for each in fitted]), problem.weights[held_out]
    thresholds = choose_thresholds(scores, labels, weights, options.false_alarms)
    verdicts = first_to_fire(scores > thresholds[:, None])
    nodes = [
        replace(each.node, threshold=float(threshold))
        for each, threshold in zip(fitted, thresholds, strict=True)
    ]
    return nodes, {
        "selection": selection,
        "tuning": {each.node.attack_type: each.tuning for each in fitted if each.tuning},
        "false_alarm_budget": options.false_alarms,
        "validation": summarise(classes, labels, verdicts, weights),
    }


def _fit_node(problem: Problem, job: tuple[int, np.ndarray, Options]) -> _Fitted:
    attack, features, options = job
    random = np.random.default_rng([options.seed, attack])
    whole = _one_against_all(problem, attack)
    folds = [problem.folds == fold for fold in range(problem.fold_count)]
    tasks = [replace(whole, costs=whole.costs * ~fold) for fold in folds]
    max_neurons = (options.max_neurons or MAX_NEURONS) // len(folds)
    # The default search is too short to rule a feature out, so late neurons may still take any.
    later = features if options.select else np.arange(len(problem.encoded))
    plan = [features] * (ROUNDS // 2) + [later] * (ROUNDS - ROUNDS // 2)
    grown = [grow(task, plan, max_neurons, random) for task in tasks]

    settings, curve, tuner = Settings(), None, options.tune or TUNER
    if tuner != NONE:
        trials = []
        for (machine, hardness), task, fold in zip(grown, tasks, folds, strict=True):
            unseen = replace(whole, costs=whole.costs * fold)
            samples = (part.sample(hardness, TRIAL_ROWS, random)[0] for part in (task, unseen))
            trials.append(Trial(machine, *samples))
        settings, curve = tune(trials, tuner, int(random.integers(2**32)))

    # The mean of the machines sheds variance too, so each needs less ridge than it would alone.
    ridge = settings.ridge / len(folds)
    machines, scores = [], np.zeros_like(whole.signs)
    for (machine, hardness), task, fold in zip(grown, tasks, folds, strict=True):
        smaller = machine.first(settings.neurons(machine))
        machines.append(settle(smaller, task, hardness, ridge, random))
        scores[fold] = machines[-1].scores(problem.encoded)[fold]
    held_out = problem.folds != ALWAYS_TRAINS
    accuracy = best_balanced_accuracy(
        scores[held_out], whole.signs[held_out] > 0, problem.weights[held_out]
    )
    node = _mean_of(machines, problem.classes[attack], accuracy)
    chosen = {"neurons": len(node.layer), "ridge": ridge}
    tuning = {"optimiser": tuner, "settings": chosen, "curve": curve} if curve else None
    return _Fitted(node, scores[held_out], tuning)


def _one_against_all(problem: Problem, attack: int) -> Task:
    totals = np.bincount(problem.labels, problem.weights)
    class_costs = np.ones(len(totals))
    class_costs[0] = BENIGN_COST
    class_costs[attack] = (totals.sum() / totals[attack]) ** BALANCE
    signs = np.where(problem.labels == attack, np.float32(1), np.float32(-1))
    costs = problem.weights * class_costs[problem.labels]
    return Task(problem.encoded, signs, costs.astype(np.float32))


def _mean_of(machines: list[Machine], attack_type: str, accuracy: float) -> CheckNode:
    """Side by side, the machines are one wider machine, and steadier than any of them."""
    layer = HiddenLayer.joined([machine.layer for machine in machines])
    weights = np.concatenate([machine.weights[1:] for machine in machines]) / len(machines)
    bias = float(np.mean([machine.weights[0] for machine in machines]))
    return CheckNode(attack_type, layer, weights.astype(np.float32), bias, accuracy=accuracy)
