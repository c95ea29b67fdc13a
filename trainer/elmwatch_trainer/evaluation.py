"""Scoring a bundle on labelled tables."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN
from elmwatch.prediction.routing import require_fit
from elmwatch.tables.labelled import LABEL, read_labelled
from elmwatch_trainer.metrics import summarise

MAX_LABELS = 200

log = logging.getLogger(__name__)


def evaluate_on_tables(paths: Sequence[Path], label: str | None, bundle: Bundle) -> dict[str, Any]:
    """Scores on every row as it stands, so at the tables' own class shares."""
    text, known = bundle.encoding.categories, bundle.attack_types
    source = read_labelled(paths, label, features=bundle.columns, text_columns=text, known=known)
    require_fit(bundle, source.tables[0].header, source.tables[0].name)
    if source.dialect != bundle.dialect:
        raise InputError(
            f"{bundle.name} judges a flow by the traffic around it, so it is scored on a manifest "
            "of captures. For its verdicts on a table, use elmwatch predict."
        )
    classes, labels, verdicts = [BENIGN, *known], [], []
    for batch in source.batches():
        classes += sorted(set(batch[LABEL].unique()) - set(classes))
        if len(classes) > MAX_LABELS:
            raise InputError(f"{source.label} has too many values for a label. Check --label.")
        labels.append(batch[LABEL].replace_strict(classes, range(len(classes))).to_numpy())
        verdicts.append(bundle.judge(bundle.encoding.inputs_from_frame(batch))[0] + 1)
    if not labels:
        raise InputError(f"There are no rows in {', '.join(map(str, paths))}.")
    if unknown := ", ".join(classes[len(known) + 1 :]):
        log.warning("%s can flag these classes, but has no name for them: %s", bundle.name, unknown)
    for path in paths:
        if path.name in bundle.training.get("files", ()):
            log.warning("%s was trained on %s, so these scores flatter it.", bundle.name, path.name)
    return summarise(classes, np.concatenate(labels), np.concatenate(verdicts))
