"""What `train`, `evaluate` and the rebuilding of shipped bundles do with manifests of captures."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from elmwatch.errors import InputError
from elmwatch.model.bundle import SUFFIX, Bundle, load_bundle
from elmwatch.model.node import BENIGN
from elmwatch.pipeline import LIVE, RECORDS
from elmwatch_trainer import cards, jobs
from elmwatch_trainer.captures import card, validation
from elmwatch_trainer.captures.examples import Examples, recorded_examples, simulated_examples
from elmwatch_trainer.captures.fitting import fit_bundle, learnable
from elmwatch_trainer.captures.manifest import Capture, is_manifest, read_manifests
from elmwatch_trainer.captures.scoring import Outcome, by_type, score_all, summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.publishing import companions, publish

__all__ = ["evaluate", "is_manifest", "rebuild", "train"]

TABLE_PEER = "cicids2017-corrected"


def train(manifests: Sequence[Path], output: Path, options: Options) -> None:
    dialect = _checked(options.dialect or LIVE)
    captures = learnable(_captures(manifests, options))
    bundle = _fit(captures, _examples(captures, dialect, options), dialect, options)
    publish(bundle, output)
    print(cards.node_table(bundle, escape=False))
    print("Wrote {}, {} and {}.".format(output, *companions(output)), file=sys.stderr)


def evaluate(manifests: Sequence[Path], model: str, cross_validate: bool, options: Options) -> None:
    """In cross-validation the first manifest is scored, and any others join every training."""
    bundle, captures = load_bundle(model), _captures(manifests, options)
    if not cross_validate:
        print(score_tables({bundle.name: score_all(bundle, captures)}, escape=False))
        return
    dialect, captures = _checked(bundle.dialect), learnable(captures)
    scored = [capture for capture in read_manifests(manifests[:1]) if capture in captures]
    outcomes = _compared(scored, _examples(captures, dialect, options), dialect, options)
    print(score_tables(outcomes, escape=False))


def rebuild(data: Path, lab: Path, output: Path) -> None:
    """The `live` and `records` bundles, with their cross-validated scores in their cards."""
    manifests, options = [data / "captures" / "manifest.csv", lab / "manifest.csv"], Options()
    captures = learnable(read_manifests(manifests))
    public = [capture for capture in read_manifests(manifests[:1]) if capture in captures]
    card.list_origins(manifests[0], public, output)
    for dialect in (LIVE, RECORDS):
        examples = _examples(captures, dialect, options)
        scores = score_tables(_compared(public, examples, dialect, options))
        bundle = _fit(captures, examples, dialect, options)
        bundle = replace(bundle, training={**bundle.training, **card.facts(dialect, scores)})
        publish(bundle, output / f"{dialect}{SUFFIX}", report=False)


def score_tables(outcomes: Mapping[str, Sequence[Outcome]], escape: bool = True) -> str:
    """The models side by side, and then the first of them by type of attack."""
    summaries = [summarise(each) for each in outcomes.values()]
    rows = [(name, *(summary[name] for summary in summaries)) for name in summaries[0]]
    tables: list[list[Any]] = [[("", *outcomes), *rows], by_type(next(iter(outcomes.values())))]
    return "\n\n".join(cards.table(table, escape) for table in tables if len(table) > 1)


def _captures(manifests: Sequence[Path], options: Options) -> list[Capture]:
    captures = read_manifests(manifests)
    if unknown := set(options.without_sources) - {capture.source for capture in captures}:
        raise InputError(f"No capture comes from {min(unknown)}. See the manifest's source column.")
    return [capture for capture in captures if capture.source not in options.without_sources]


def _checked(dialect: str) -> str:
    if dialect not in (LIVE, RECORDS):
        raise InputError(f"Captures train a {LIVE} or a {RECORDS} model, not a {dialect} one.")
    return dialect


def _examples(captures: Sequence[Capture], dialect: str, options: Options) -> list[Examples]:
    types = {capture.label for capture in captures} - {BENIGN}
    if not types:
        raise InputError(
            "Every capture is benign, and training needs an attack. "
            "To adapt a model to ordinary traffic, use elmwatch calibrate."
        )
    with jobs.scheduler(options.scheduler):
        simulated = simulated_examples(types, dialect, options.seed)
    return [*recorded_examples(captures, dialect, options.seed), *simulated]


def _fit(
    captures: Sequence[Capture], examples: Sequence[Examples], dialect: str, options: Options
) -> Bundle:
    bundle = fit_bundle(examples, dialect, options)
    facts = {"captures": len(captures), "sources": len({capture.source for capture in captures})}
    return replace(bundle, training={**bundle.training, **facts})


def _compared(
    captures: Sequence[Capture], examples: Sequence[Examples], dialect: str, options: Options
) -> dict[str, list[Outcome]]:
    ours, forest = validation.cross_validate(captures, examples, dialect, options)
    table_peer = score_all(load_bundle(TABLE_PEER), captures)
    return {dialect: ours, "random forest": forest, TABLE_PEER: table_peer}
