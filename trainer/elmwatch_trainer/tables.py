"""Training on labelled tables."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch_trainer.labelled import read_labelled
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.splitting import number_classes, places_in_class
from elmwatch_trainer.training import train_bundle, verdicts_of

TEST_SHARE = 0.2
FEWEST_ROWS = 5  # of a class: one to test, and enough for every fold

log = logging.getLogger(__name__)


def train_on_tables(paths: Sequence[Path], label: str | None, options: Options) -> Bundle:
    """A bundle, with its scores on a test part that played no part in making it."""
    table = read_labelled(paths, label)
    classes, labels = number_classes(table.labels)
    _check_sizes(classes, labels)
    for column, reason in table.left_out.items():
        log.warning("Leaving out the column %s: %s.", column, reason)
    is_test = places_in_class(labels, options.seed) < TEST_SHARE
    test = table.inputs.compress(is_test, axis=1)
    table = replace(table, inputs=table.inputs.compress(~is_test, axis=1))  # frees the whole
    bundle = train_bundle(
        table.inputs,
        labels[~is_test],
        table.columns,
        options,
        classes=classes,
        categories=table.categories,
        dialect=table.dialect,
    )
    facts = {
        "files": [Path(path).name for path in paths],
        "left_out": table.left_out,
        "duplicates": table.duplicates,
        "rows": {**bundle.training["rows"], "test": int(is_test.sum())},
        "test": summarise(classes, labels[is_test], verdicts_of(bundle, test, classes)),
    }
    return replace(bundle, training={**bundle.training, **facts})


def _check_sizes(classes: Sequence[str], labels: np.ndarray) -> None:
    sizes = zip(classes, np.bincount(labels), strict=True)
    if small := [f"{name} ({size})" for name, size in sizes if size < FEWEST_ROWS]:
        raise InputError(
            f"Too few different rows to split for training and testing: {', '.join(small[:8])}. "
            f"Each class needs {FEWEST_ROWS}. Add rows, merge it with another, or remove it."
        )
