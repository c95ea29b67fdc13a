"""The entry point. Commands import what they need when they run, so `--help` stays quick."""

import gc
import logging
import sys

import typer

from elmwatch.errors import InputError
from elmwatch_cli.calibrate import calibrate
from elmwatch_cli.compare import compare
from elmwatch_cli.detect import detect
from elmwatch_cli.evaluate import evaluate
from elmwatch_cli.flows import flows
from elmwatch_cli.models import models
from elmwatch_cli.predict import predict
from elmwatch_cli.serve import serve
from elmwatch_cli.train import train

app = typer.Typer(
    help="Find and name network attacks in captures, flow logs and live traffic.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (detect, serve, flows, predict, train, evaluate, calibrate, compare, models):
    app.command()(command)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    # Importing numba makes objects by the hundred thousand and no garbage. Looking for it then,
    # and again at exit, would take a third of a short run.
    gc.set_threshold(200_000)
    try:
        app()
    except (InputError, OSError) as error:
        print(f"elmwatch: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
