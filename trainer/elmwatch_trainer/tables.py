"""Training on labelled tables, and scoring a bundle on them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN
from elmwatch.tables import labelled as tables
from elmwatch_trainer.labelled import read_labelled
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.splitting import MAX_CLASSES, number_classes, places_in_class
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


def evaluate_on_tables(paths: Sequence[Path], label: str | None, bundle: Bundle) -> dict[str, Any]:
    """Scores on every row as it stands, so at the tables' own class shares."""
    text, known = bundle.encoding.categories, bundle.attack_types
    source = tables.read_labelled(
        paths, label, features=bundle.columns, text_columns=text, known=known
    )
    if source.dialect != bundle.dialect:
        raise InputError(
            f"{paths[0]} holds {source.dialect} rows, and {bundle.name} judges {bundle.dialect} "
            "rows. `elmwatch models` shows which model judges which."
        )
    classes, labels, verdicts = [BENIGN, *sorted(known)], [], []
    for batch in source.batches():
        names = batch[tables.LABEL]
        classes += sorted(set(names.unique()) - set(classes))
        if len(classes) > 2 * MAX_CLASSES:
            raise InputError(f"{source.label} has too many values for a label. Check --label.")
        labels.append(names.replace_strict(classes, range(len(classes))).to_numpy())
        verdicts.append(verdicts_of(bundle, bundle.encoding.inputs_from_frame(batch), classes))
    if not labels:
        raise InputError(f"There are no rows in {', '.join(map(str, paths))}.")
    if unknown := ", ".join(classes[len(known) + 1 :]):
        log.warning("%s can flag these classes, but has no name for them: %s", bundle.name, unknown)
    return summarise(classes, np.concatenate(labels), np.concatenate(verdicts))


def _check_sizes(classes: Sequence[str], labels: np.ndarray) -> None:
    sizes = zip(classes, np.bincount(labels), strict=True)
    if small := [f"{name} ({size})" for name, size in sizes if size < FEWEST_ROWS]:
        raise InputError(
            f"Too few different rows to split for training and testing: {', '.join(small[:8])}. "
            f"Each class needs {FEWEST_ROWS}. Add rows, merge it with another, or remove it."
        )
