"""The peak memory of `elmwatch train` on a table as large as the whole of CICIDS2017."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import ELMWATCH, Row, print_table, time_process

ROWS = 2_830_000
LIMIT = 4e9 / 2**20


def write_table(sample: Path, path: Path) -> None:
    """The sample over and over, with durations moved a little, so that no row is a duplicate."""
    frame, random = pl.read_parquet(sample), np.random.default_rng(0)
    duration = next(name for name in frame.columns if name.strip() == "Flow Duration")
    with path.open("wb") as file:
        for written in range(0, ROWS, frame.height):
            moved = pl.col(duration) + random.integers(50_000, size=frame.height)
            part = frame.with_columns(moved).head(ROWS - written)
            part.write_csv(file, include_header=not written)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_table", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    sample = parser.parse_args().data / "tables" / "cicids2017.parquet"
    with tempfile.TemporaryDirectory() as name:
        table, bundle = Path(name) / "large.csv", Path(name) / "large.elm"
        write_table(sample, table)
        timing = time_process(*ELMWATCH, "train", table, "-o", bundle, runs=1)
    print_table([Row(f"Train on {ROWS:,} rows", timing.memory, "4 GB", LIMIT, "MiB", within=1)])
    print(f"\nIt took {timing.cpu:.0f} CPU seconds.")


if __name__ == "__main__":
    main()
