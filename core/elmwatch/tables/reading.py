"""Any flow table as batches of typed columns, under our names for them."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Number
from typing import Protocol, TypeVar

import polars as pl

from elmwatch.ahead import ahead
from elmwatch.errors import InputError
from elmwatch.tables import parquet
from elmwatch.tables.delimited import DelimitedReader
from elmwatch.tables.dialects import IDENTITY, OTHER, SURICATA, TIMES
from elmwatch.tables.faults import BadCell, refuse_first
from elmwatch.tables.header import Header
from elmwatch.tables.jsonrows import JsonReader
from elmwatch.tables.numbers import MISSING, looks_numeric, read_numbers
from elmwatch.tables.source import LINE, Readable, Source, TooLarge
from elmwatch.tables.times import TimeReader

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_MANY_COLUMNS = 5


class Reader(Protocol):
    """One file format."""

    header: Header

    @property
    def decimal_mark(self) -> str | None: ...

    def sample(self, column: str) -> Sequence[object]:
        """The first cells of a column."""

    def frames(self, columns: list[str], numeric: Collection[str]) -> Iterator[pl.DataFrame]:
        """Every row, with LINE if there are lines. A numeric column may still come as text."""


def open_table(
    readable: Readable, max_rows: int | None = None, max_bytes: int | None = None
) -> "Table":
    """The format is told from the bytes. Past a limit, reading raises TooLarge."""
    source = Source(readable, max_bytes)
    reader: Reader
    if source.head.startswith(parquet.MAGIC):
        reader = parquet.ParquetReader(source)
    elif _is_binary(source.head[:4096]):
        raise InputError(
            f"{source.name} is not a table in UTF-8 text or Parquet. If it is a workbook or "
            "UTF-16 text, save it as CSV in UTF-8. If it is an archive other than gzip, unpack it. "
            "If it is a capture, give it to elmwatch detect or elmwatch flows."
        )
    elif source.first_lines().lstrip()[:1] in (b"{", b"["):
        reader = JsonReader(source)
    else:
        reader = DelimitedReader(source)
    return Table(source.name, reader, max_rows)


def _is_binary(start: bytes) -> bool:
    return sum(map(start.count, range(ord("\t")))) > 1 + len(start) / 100


def _require_numbers(columns: list[pl.Series]) -> None:
    """A note or a row of units would otherwise be judged as a flow with missing values."""
    if len(columns) >= _MANY_COLUMNS and all(cells.has_nulls() for cells in columns):
        blank = pl.DataFrame(columns).select(pl.all_horizontal(pl.all().is_null())).to_series()
        refuse_first(blank, columns[0], "stands in a row with no numbers. Remove the row")


class Table:
    def __init__(self, name: str, reader: Reader, max_rows: int | None = None) -> None:
        self.name, self._reader, self._max_rows = name, reader, max_rows
        self.header = reader.header
        self.dialect = reader.header.dialect
        self.columns = tuple(reader.header.spellings)

    @cached_property
    def text_columns(self) -> frozenset[str]:
        return frozenset(filter(self._holds_text, self.columns))

    def sample(self, column: str) -> list[object]:
        """The first cells of a column that are not missing, untyped."""
        return [c for c in self._reader.sample(column) if str(c).strip().lower() not in MISSING]

    def batches(
        self, columns: Iterable[str] | None = None, text: Collection[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        return self.map(lambda frame: frame, columns, text)

    def map(
        self,
        function: Callable[[pl.DataFrame], Result],
        columns: Iterable[str] | None = None,
        text: Collection[str] | None = None,
    ) -> Iterator[Result]:
        """Applies a function to each batch, and gives any BadCell its place in the table.

        Of the columns, those in `text` are read as text, those in TIMES as times, and the others
        as numbers.
        """
        columns = list(self.columns if columns is None else dict.fromkeys(columns))
        self.header.require(columns, self.name)
        text = set(filter(self._holds_text, columns)) if text is None else text
        times = TimeReader(self.dialect, self._reader.decimal_mark, self.name)
        rows_before = 0
        for raw in ahead(self._flows(columns, text), depth=2):
            try:
                typed = [self._typed(raw[name], name in text, times) for name in columns]
                _require_numbers([cells for cells in typed if cells.dtype.is_numeric()])
                result = function(pl.DataFrame(typed))
            except BadCell as fault:
                line = f" (line {raw[LINE][fault.index]})" if LINE in raw else ""
                raise InputError(
                    f"{self.name}, row {rows_before + fault.index + 1}{line}, "
                    f"column {self.header.spelling(fault.column)!r}: {fault.problem}"
                ) from None
            rows_before += raw.height
            yield result

    def _flows(self, columns: list[str], text: Collection[str]) -> Iterator[pl.DataFrame]:
        dates = () if self.dialect.epoch_times else TIMES
        numeric = {name for name in columns if name not in text and name not in dates}
        mixed = self.dialect is SURICATA and "event_type" in self.columns
        if mixed:
            columns = list(dict.fromkeys([*columns, "event_type"]))
        rows = flows = 0
        for frame in self._reader.frames(columns, numeric):
            rows += frame.height
            if self._max_rows is not None and rows > self._max_rows:
                raise TooLarge(f"{self.name} has over {self._max_rows:,} rows. Split it.")
            if mixed:
                kind = frame["event_type"].cast(pl.String).str.strip_chars().str.to_lowercase()
                frame = frame.filter(kind == "flow")
            flows += frame.height
            if frame.height:
                yield frame
        if flows == 0 < rows:
            raise InputError(f"{self.name} has no flow events. Add 'flow' to the types of eve-log.")
        if flows < rows:
            log.warning("%s: passed over %d events that are not flows.", self.name, rows - flows)

    def _typed(self, cells: pl.Series, is_text: bool, times: TimeReader) -> pl.Series:
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            raise BadCell(0, cells.name, cells.dtype, "is no type for a cell. Give text or numbers")
        if is_text:
            text = cells.cast(pl.String).str.strip_chars()
            text = text.replace("", None) if (text == "").any() else text
            # In a user's own table, two ways to write an accent must not make two categories.
            return text.str.normalize("NFKC") if self.dialect is OTHER else text
        if cells.name in TIMES:
            return times.read(cells)
        return read_numbers(cells, self._reader.decimal_mark)

    def _holds_text(self, column: str) -> bool:
        if column in self.dialect.text | IDENTITY | {self.dialect.label}:
            return True
        if column in TIMES or column in self.dialect.spellings.values():
            return False
        # By the majority, so that one mistyped number is reported and not taken for a category.
        cells = self.sample(column)
        numbers = sum(isinstance(cell, Number) or looks_numeric(str(cell)) for cell in cells)
        return 2 * numbers < len(cells)
