"""Cross-validation by source: each capture is scored by a model that never saw its network."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from elmwatch.errors import InputError
from elmwatch.model.node import BENIGN
from elmwatch_trainer.captures.examples import Examples
from elmwatch_trainer.captures.fitting import fit_bundle
from elmwatch_trainer.captures.forest import Forest
from elmwatch_trainer.captures.manifest import Capture
from elmwatch_trainer.captures.scoring import Outcome, score_all
from elmwatch_trainer.options import Options

FOLDS = 4


def cross_validate(
    captures: Sequence[Capture], examples: Sequence[Examples], dialect: str, options: Options
) -> tuple[list[Outcome], list[Outcome]]:
    """The hierarchy's outcomes, then the forest's. Examples from other sources always train."""
    outcomes: tuple[list[Outcome], list[Outcome]] = [], []
    for fold in _deal_sources(captures):
        training = [each for each in examples if each.source not in fold]
        models: list[Any] = [
            fit_bundle(training, dialect, options),
            Forest(training, dialect, options.seed),
        ]
        held_out = [capture for capture in captures if capture.source in fold]
        for model, so_far in zip(models, outcomes, strict=True):
            so_far += score_all(model, held_out)
    return outcomes


def _deal_sources(captures: Sequence[Capture]) -> list[set[str]]:
    """Like cards, from the source with the most attacks down, so that the folds are even."""
    attacks = Counter(each.source for each in captures if each.counted and each.label != BENIGN)
    sources = sorted({each.source for each in captures}, key=lambda name: (-attacks[name], name))
    if len(sources) < 2:
        raise InputError("Cross-validation needs captures from two sources or more.")
    return [set(sources[fold::FOLDS]) for fold in range(min(FOLDS, len(sources)))]
