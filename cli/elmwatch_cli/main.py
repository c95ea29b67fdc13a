"""The entry point. Commands import what they need when they run, so `--help` stays quick."""

import logging
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from elmwatch.errors import InputError

app = typer.Typer(
    help="Find and name network attacks in captures, flow logs and live traffic.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

COMMANDS = "detect serve flows predict train evaluate calibrate compare models"
for name in COMMANDS.split():
    if find_spec(f"elmwatch_cli.{name}"):
        app.command()(getattr(import_module(f"elmwatch_cli.{name}"), name))


@app.callback()
def _root() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"elmwatch: {error}", file=sys.stderr)
        sys.exit(2)
