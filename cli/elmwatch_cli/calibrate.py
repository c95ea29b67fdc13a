"""elmwatch calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def calibrate(
    captures: Annotated[list[Path], Argument(help="Captures of your network with no attacks.")],
    output: Annotated[Path, Option("--output", "-o", help="The bundle to write, as NAME.elm.")],
    model: Annotated[str, Option(help="The bundle to start from.")] = "live",
) -> None:
    """Adapt a bundle to your own ordinary traffic, and report what changed."""
    from elmwatch.model.bundle import load_bundle
    from elmwatch_trainer.captures.calibration import adapt
    from elmwatch_trainer.publishing import check_outputs, publish

    check_outputs(output, *captures)
    bundle, report = adapt(load_bundle(model), captures)
    publish(bundle, output, report=False)
    print(report)
