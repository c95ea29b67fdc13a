"""Prints the table of speed goals, each as a ratio measured side by side in this run."""

import argparse
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import captures
from benchmarks.timing import Row, print_table

_CAPTURE_GROUPS = ("mix", "flood", "start", "variants", "flows", "growth")
_MODULES = ("tables", "rest", "live")  # each has a function `rows`
GROUPS = _CAPTURE_GROUPS + _MODULES


def rows(groups: list[str], scale: float) -> Iterator[Row]:
    for name in groups:
        if name in _MODULES:
            yield from import_module(f"benchmarks.{name}").rows(scale)
        else:
            yield from getattr(captures, name)(scale)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the inputs' sizes")
    parser.add_argument("--capture", type=Path, help="time this capture instead")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group named {min(unknown)}; use any of {', '.join(GROUPS)}")
    if options.capture:
        print_table(captures.own(options.capture))
    else:
        print_table(rows(options.groups or list(GROUPS), options.scale))


if __name__ == "__main__":
    main()
