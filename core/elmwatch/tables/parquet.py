"""Parquet files, whose cells already have types."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from elmwatch.errors import InputError
from elmwatch.tables.header import read_header
from elmwatch.tables.source import Source

MAGIC = b"PAR1"

_BATCH_ROWS = 1 << 17
_SAMPLE_ROWS = 1000


class ParquetReader:
    decimal_mark = None

    def __init__(self, source: Source) -> None:
        self._name, path = source.name, source.path
        if path is None:  # Parquet keeps its index at the end, so it cannot be read as it arrives
            self._copy = tempfile.NamedTemporaryFile(suffix=".parquet")  # noqa: SIM115
            self._copy.writelines(source.chunks())
            self._copy.flush()
        with self._explained():
            rows = pl.scan_parquet(path or self._copy.name, glob=False, hive_partitioning=False)
            nested = [n for n, kind in rows.collect_schema().items() if kind == pl.Struct]
            rows = rows.unnest(nested, separator=".") if nested else rows
            self.header = read_header(tuple(rows.collect_schema()))
        self._rows = rows.rename({theirs: ours for ours, theirs in self.header.spellings.items()})

    def sample(self, column: str) -> Sequence[object]:
        with self._explained():
            return self._rows.select(column).head(_SAMPLE_ROWS).collect().to_series().to_list()

    def frames(self, columns: list[str], numeric: Collection[str]) -> Iterator[pl.DataFrame]:
        with self._explained():
            # polars' own batching reads far ahead, and holds whole row groups.
            for first in range(0, self._rows.select(pl.len()).collect().item(), _BATCH_ROWS):
                yield self._rows.select(columns).slice(first, _BATCH_ROWS).collect()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{self._name} is a damaged or cut-off Parquet file ({cause}). Copy it again."
            ) from None
