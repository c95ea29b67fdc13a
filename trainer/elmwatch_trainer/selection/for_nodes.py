"""The features that each node of a hierarchy may read."""

from dataclasses import replace
from typing import Any

import numpy as np

from elmwatch_trainer.jobs import run_jobs
from elmwatch_trainer.options import NONE, Options
from elmwatch_trainer.problem import Problem
from elmwatch_trainer.selection.rows import Rows
from elmwatch_trainer.selection.search import Search, Selection, select_features

# The default recipe's own search: short, and a feature goes only if the error falls without it.
CAUTIOUS = Search("bgwo", agents=8, iterations=10, size_penalty=0, balanced=True, from_all=True)
THOROUGH = Search(balanced=True)  # when the user names an optimiser


def choose_features(
    problem: Problem, options: Options, search: Search | None = None
) -> tuple[dict[int, np.ndarray], list[dict[str, Any]]]:
    """The indices of each attack's features, and the facts of each search for the report.

    The first fold validates. The user's options override those of `search`.
    """
    if options.select == NONE:
        return {attack: np.arange(len(problem.encoded)) for attack in problem.attacks}, []
    search = search or (THOROUGH if options.select else CAUTIOUS)
    search = replace(
        search,
        optimiser=options.select or search.optimiser,
        fitness=options.fitness or search.fitness,
    )
    targets: list[int | None] = list(problem.attacks) if options.per_attack else [None]
    tasks = [(target, search, options.seed) for target in targets]
    found = dict(zip(targets, run_jobs(_select, tasks, problem, "Selecting features"), strict=True))
    facts = [
        {
            "attack_type": None if target is None else problem.classes[target],
            "optimiser": search.optimiser,
            "fitness": search.fitness,
            "features": [problem.feature_names[i] for i in np.flatnonzero(selection.mask)],
            "curve": selection.curve.tolist(),
        }
        for target, selection in found.items()
    ]
    masks = {a: found[a if options.per_attack else None].mask for a in problem.attacks}
    return {attack: np.flatnonzero(mask) for attack, mask in masks.items()}, facts


def _select(problem: Problem, task: tuple[int | None, Search, int]) -> Selection:
    attack, search, seed = task
    labels = problem.labels if attack is None else problem.labels == attack
    # Rows without weight are never sampled, which splits the table without copying it.
    train, validation = (
        Rows.of(problem.encoded.T, labels, problem.weights * part)
        for part in (problem.folds != 0, problem.folds == 0)
    )
    return select_features(train, validation, search, seed)
