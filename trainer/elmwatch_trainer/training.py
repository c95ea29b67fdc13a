"""Labelled arrays in, a bundle out: the flow that tables, captures and estimators share."""

from collections.abc import Mapping, Sequence

import numpy as np

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN
from elmwatch_trainer import jobs, paper
from elmwatch_trainer.default import recipe as default
from elmwatch_trainer.options import Options
from elmwatch_trainer.preprocessing import fit_encoding, usual_values
from elmwatch_trainer.problem import ALWAYS_TRAINS, Problem, Recipe
from elmwatch_trainer.splitting import deal_folds, number_classes, places_in_class

PAPER_VALIDATION = 0.25  # of the rows that are not for testing, which makes 60/20/20


def train_bundle(
    inputs: np.ndarray,
    labels: np.ndarray,
    columns: Sequence[str],
    options: Options | None = None,
    *,
    classes: Sequence[str] | None = None,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    validation: np.ndarray | None = None,
    categories: Mapping[str, tuple[str, ...]] | None = None,
    dialect: str = "table",
) -> Bundle:
    """Trains on raw inputs of shape (columns, rows). All else has one entry for each row.

    Labels are names, among them "benign", or else places in `classes`. Only the ratios of weights
    matter. Rows are validated in turn, with each of the `groups` kept together, unless a
    `validation` mask names the only rows to validate on; those then teach no neuron.
    """
    options = options or Options()
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, np.float64)
    if not (np.isfinite(weights).all() and (weights > 0).all()):
        raise InputError("Every row's weight must be above 0. Leave out the rows that have none.")
    classes, labels = number_classes(labels, classes)
    if validation is None and options.recipe == "paper":
        validation = places_in_class(labels, options.seed) < PAPER_VALIDATION
    if validation is None:
        folds, fitting = deal_folds(labels, options.seed, groups), np.ones(len(labels), bool)
    else:
        folds, fitting = np.where(validation, 0, ALWAYS_TRAINS), ~validation
        _check_mask(classes, labels, validation)

    recipe, scaling = _recipe(options)
    encoding = fit_encoding(inputs, columns, categories, scaling, fitting)
    if not len(encoding.features):
        raise InputError("No column varies between rows, so there is nothing to learn from.")
    encoded, names = encoding.encode(inputs), encoding.feature_names
    problem = Problem(encoded, names, classes, labels, weights / weights.mean(), folds)
    with jobs.scheduler(options.scheduler):
        nodes, facts = recipe(problem, options)
    facts = {
        "recipe": options.recipe,
        "seed": options.seed,
        "scaling": scaling,
        "features": list(names),
        "classes": dict(zip(classes, np.bincount(labels).tolist(), strict=True)),
        "rows": {"training": int(fitting.sum()), "validation": int((folds >= 0).sum())},
        "folds": problem.fold_count,
        **facts,
    }
    usual = usual_values(inputs, encoding, fitting & (labels == 0))
    return Bundle("untitled", dialect, encoding, tuple(nodes), usual, facts)


def verdicts_of(bundle: Bundle, inputs: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Each row's verdict as a place in `classes`."""
    places = np.array([classes.index(name) for name in (*bundle.attack_types, BENIGN)])
    return places[bundle.judge(inputs)[0]]  # NO_NODE takes the last


def _check_mask(classes: tuple[str, ...], labels: np.ndarray, validation: np.ndarray) -> None:
    if untaught := set(classes) - {classes[label] for label in np.unique(labels[~validation])}:
        raise InputError(f"All rows of {', '.join(sorted(untaught))} are held out. Train on some.")
    if not validation[labels == 0].any():
        raise InputError("The validation rows must include benign ones, to count false alarms.")


def _recipe(options: Options) -> tuple[Recipe, str]:
    if options.recipe == "paper":
        return paper.fit_nodes, options.scaling or "standard"
    return default.fit_nodes, options.scaling or "log"
