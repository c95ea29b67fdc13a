"""Times whole processes, and prints comparisons as a Markdown table of ratios.

A benchmark module has `rows(scale: float = 1.0) -> Iterable[Row]`, where `scale` multiplies the
size of its inputs, and ends in `if __name__ == "__main__": print_table(rows())`.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("BENCHMARK_CACHE", Path(tempfile.gettempdir()) / "bench"))
PYTHON = (sys.executable,)
ELMWATCH = (sys.executable, "-m", "elmwatch_cli")

# A child's peak memory starts at its parent's, so a small process stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    wall: float  # seconds
    cpu: float  # seconds, over all threads and the children that were waited for
    memory: float  # peak resident megabytes


@dataclass(frozen=True)
class Row:
    """Our cost beside a peer's, in a unit of which less is better.

    The goal is to be `times_better` than the peer, or else to stay `within` that many times it.
    """

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"
    times_better: float | None = None
    within: float | None = None

    def cells(self) -> list[str]:
        if self.within is None:
            ratio, goal = self.theirs / self.ours, self.times_better
            measured, wanted = f"{ratio:.2f}x better", f"at least {goal}x"
            is_met = goal is not None and ratio >= goal
        else:
            ratio, goal = self.ours / self.theirs, self.within
            measured, wanted, is_met = f"{ratio:.2f}x the cost", f"at most {goal}x", ratio <= goal
        verdict = ["", ""] if goal is None else [wanted, "yes" if is_met else "no"]
        ours, theirs = (f"{_figure(cost)} {self.unit}" for cost in (self.ours, self.theirs))
        return [self.work, ours, self.peer, theirs, measured, *verdict]


def time_process(*command: object, runs: int = 3, **options: Any) -> Timing:
    """The fastest of `runs` runs of a command, its output thrown away. `options` go to Popen."""
    arguments = [str(argument) for argument in command]
    return min((_run(arguments, options) for _ in range(runs)), key=lambda timing: timing.wall)


def print_table(rows: Iterable[Row]) -> None:
    """Print each row as soon as it is measured."""
    header = ["Work", "elmwatch", "Beside", "Its cost", "Ratio", "Goal", "Met"]
    _print_cells(header)
    _print_cells(["---"] * len(header))
    for row in rows:
        _print_cells(row.cells())


def _run(arguments: list[str], options: dict[str, Any]) -> Timing:
    command = [*PYTHON, "-S", "-c", _STOPWATCH, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{result.stderr}")
    wall, cpu, memory = map(float, result.stdout.split())
    return Timing(wall, cpu, memory / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _print_cells(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
