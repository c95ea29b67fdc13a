"""elmwatch train"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from elmwatch.errors import InputError

Inputs = Annotated[list[Path], Argument(help="Labelled flow tables, or manifests of captures.")]
Label = Annotated[str | None, Option(help="The column of classes, if its name is not a usual one.")]
Seed = Annotated[int, Option(help="The same seed and inputs give the same bundle.")]
WithoutSource = Annotated[
    list[str] | None, Option(help="For captures: leave out this source. May be repeated.")
]


def train(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The bundle to write, as NAME.elm.")],
    label: Label = None,
    seed: Seed = 0,
    recipe: Annotated[str, Option(help="default, or paper for the paper's method.")] = "default",
    select: Annotated[
        str | None, Option(help="Select features with bgwo, bloeo, another optimiser, or none.")
    ] = None,
    fitness: Annotated[str | None, Option(help="Rate features with knn or elm.")] = None,
    per_attack: Annotated[bool, Option("--per-attack", help="Select for each node.")] = False,
    tune: Annotated[str | None, Option(help="Tune nodes with aoa, hba, or none.")] = None,
    scaling: Annotated[str | None, Option(help="log, standard or minmax.")] = None,
    false_alarms: Annotated[
        float | None, Option(help="The share of benign rows that may be flagged, such as 0.001.")
    ] = None,
    max_neurons: Annotated[int | None, Option(help="The most neurons in one node.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    dialect: Annotated[str | None, Option(help="For captures: live or records.")] = None,
    without_source: WithoutSource = None,
) -> None:
    """Train a bundle, and write its model card and report beside it."""
    from elmwatch_trainer.cards import score_table
    from elmwatch_trainer.options import Options
    from elmwatch_trainer.publishing import check_outputs, companions, publish
    from elmwatch_trainer.tables import train_on_tables

    options = Options(
        recipe=recipe,
        seed=seed,
        select=select,
        fitness=fitness,
        per_attack=per_attack,
        tune=tune,
        false_alarms=false_alarms,
        max_neurons=max_neurons,
        scaling=scaling,
        scheduler=scheduler,
        dialect=dialect,
        without_sources=tuple(without_source or ()),
    )
    check_outputs(output, *inputs)
    if are_manifests(inputs, for_captures=bool(dialect or without_source)):
        from elmwatch_trainer.captures import commands

        commands.train(inputs, output, options)
        return
    bundle = train_on_tables(inputs, label, options)
    publish(bundle, output)
    print(score_table(bundle.training["test"], escape=False))
    card, report = companions(output)
    print(f"Scored on the test part. Wrote {output}, {card} and {report}.", file=sys.stderr)


def are_manifests(inputs: list[Path], for_captures: bool) -> bool:
    """`for_captures` says that an option was given which means nothing for tables."""
    from elmwatch_trainer.captures.manifest import is_manifest

    kinds = set(map(is_manifest, inputs))
    if len(kinds) > 1:
        raise InputError("Give either tables or manifests of captures, not both.")
    if for_captures and kinds == {False}:
        raise InputError(
            f"{inputs[0]} is no manifest of captures, so it takes none of --dialect, "
            "--without-source and --cross-validate."
        )
    return kinds.pop()
