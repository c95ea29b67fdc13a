"""elmwatch models"""

from typing import Annotated

from typer import Argument


def models(
    name: Annotated[str | None, Argument(help="A shipped model, or a bundle's path.")] = None,
) -> None:
    """List the shipped models, or one model's nodes in order."""
    from elmwatch.model.bundle import load_bundle, shipped_names
    from elmwatch_trainer.cards import bundle_table, node_table

    bundles = [load_bundle(each) for each in (shipped_names() if name is None else [name])]
    print(bundle_table(bundles))
    if name is not None:
        print(f"\n{node_table(bundles[0], escape=False)}")
