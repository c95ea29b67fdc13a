"""Examples to a bundle."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN
from elmwatch.pipeline import LIVE, RECORDS
from elmwatch_trainer.captures.examples import Examples, columns_of
from elmwatch_trainer.captures.manifest import Capture
from elmwatch_trainer.options import Options
from elmwatch_trainer.training import train_bundle

# Shares of benign rows. Most of those are hard ones, and an incident takes several flags.
FALSE_ALARMS = {LIVE: 0.006, RECORDS: 0.015}
MAX_NEURONS = 300

log = logging.getLogger(__name__)


def learnable(captures: Sequence[Capture]) -> list[Capture]:
    """Leaves out a type that one source alone vouches for, if all the others have more."""
    sources: dict[str, set[str]] = defaultdict(set)
    for capture in captures:
        sources[capture.label] |= {capture.source} if capture.counted else set()
    lonely = {label for label, names in sources.items() if len(names) < 2} - {BENIGN}
    if 2 * len(lonely) >= len(sources) - 1:
        return list(captures)
    for label in sorted(lonely):
        log.warning("Leaving out %s: with one source, nothing shows that a node would hold.", label)
    return [capture for capture in captures if capture.label not in lonely]


def stack(examples: Sequence[Examples]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels, weights and sources. A large source's rows weigh less: they are alike."""
    inputs = np.concatenate([each.inputs for each in examples], axis=1)
    labels = np.concatenate([each.labels for each in examples])
    sizes = [len(each.labels) for each in examples]
    _, sources = np.unique([each.source for each in examples], return_inverse=True)
    shares = 1 / np.sqrt(1 + np.bincount(sources, sizes) / 5000)
    sources = np.repeat(sources, sizes)
    weights = np.concatenate([each.weights for each in examples]) * shares[sources]
    return inputs, labels, weights, sources


def fit_bundle(examples: Sequence[Examples], dialect: str, options: Options) -> Bundle:
    inputs, labels, weights, sources = stack(examples)
    options = replace(
        options,
        false_alarms=FALSE_ALARMS[dialect]
        if options.false_alarms is None
        else options.false_alarms,
        max_neurons=options.max_neurons or MAX_NEURONS,
    )
    columns = columns_of(dialect)
    return train_bundle(
        inputs, labels, columns, options, weights=weights, groups=sources, dialect=dialect
    )
