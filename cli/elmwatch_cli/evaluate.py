"""elmwatch evaluate"""

import json
from typing import Annotated

from typer import Option

from elmwatch_cli.train import Inputs, Label, Seed, WithoutSource, are_manifests


def evaluate(
    inputs: Inputs,
    model: Annotated[str, Option(help="A shipped model's name, or a bundle's path.")],
    label: Label = None,
    as_json: Annotated[
        bool, Option("--json", help="For tables: print JSON, with the confusion matrix.")
    ] = False,
    cross_validate: Annotated[
        bool,
        Option("--cross-validate", help="For captures: train again without each source to score."),
    ] = False,
    without_source: WithoutSource = None,
    seed: Seed = 0,
) -> None:
    """Score a model on labelled data."""
    from elmwatch.model.bundle import load_bundle
    from elmwatch_trainer.cards import score_table
    from elmwatch_trainer.evaluation import evaluate_on_tables

    if are_manifests(inputs, for_captures=bool(cross_validate or without_source)):
        from elmwatch_trainer.captures import commands
        from elmwatch_trainer.options import Options

        options = Options(seed=seed, without_sources=tuple(without_source or ()))
        commands.evaluate(inputs, model, cross_validate, options)
        return
    summary = evaluate_on_tables(inputs, label, load_bundle(model))
    print(json.dumps(summary) if as_json else score_table(summary, escape=False))
