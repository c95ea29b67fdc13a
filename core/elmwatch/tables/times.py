"""Times as meters and spreadsheets spell them. One that names no zone is taken to be in UTC."""

import logging
import re
from datetime import UTC, datetime

import polars as pl

from elmwatch.tables.dialects import Dialect
from elmwatch.tables.faults import refuse_first
from elmwatch.tables.numbers import MISSING, looks_numeric, read_numbers

log = logging.getLogger(__name__)

_TIME = pl.Datetime("us")
_LATEST = 7e9  # seconds since 1970; anything above is in a smaller unit
_SPREADSHEET_DAY_OF_1970 = 25569

# What meters write, which polars reads in bulk. Other spellings go to dateutil one by one.
_YEAR_FIRST = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_CLOCKS = ("%I:%M:%S %p", "%H:%M:%S%.f", "%H:%M")
_DAY_FIRST = r"^(1[3-9]|[23]\d)[-/.]\d\d?[-/.]"
_MONTH_FIRST = r"^\d\d?[-/.](1[3-9]|[23]\d)[-/.]"
_YEAR_LAST = r"^\d\d?[-/.]\d\d?[-/.]"


class TimeReader:
    """Reads one table's times, keeping to one order of day and month from batch to batch."""

    def __init__(self, dialect: Dialect, decimal_mark: str | None, table: str) -> None:
        self._dialect, self._decimal_mark, self._table = dialect, decimal_mark, table
        self._day_first: bool | None = None

    def read(self, cells: pl.Series) -> pl.Series:
        if isinstance(cells.dtype, pl.Datetime):
            return cells.dt.epoch("us").cast(_TIME)
        if cells.dtype.is_numeric() or looks_numeric(str(cells.first(ignore_nulls=True))):
            return self._from_numbers(read_numbers(cells, self._decimal_mark).cast(pl.Float64))
        return self._from_text(cells.cast(pl.String).str.strip_chars())

    def _from_numbers(self, numbers: pl.Series) -> pl.Series:
        refuse_first(~numbers.is_between(0, _LATEST * 1e9), numbers, "is not a time. Correct it")
        seconds = numbers
        while (fine := seconds > _LATEST).any():
            seconds = (seconds / 1000).zip_with(fine, seconds)
        if not self._dialect.epoch_times:  # a date that a spreadsheet turned into its day number
            days = ((seconds - _SPREADSHEET_DAY_OF_1970) * 86400).round(3)
            seconds = days.zip_with(seconds.is_between(_SPREADSHEET_DAY_OF_1970, 1e5), seconds)
        return (seconds * 1e6).round().cast(pl.Int64).cast(_TIME)

    def _from_text(self, text: pl.Series) -> pl.Series:
        times = pl.Series(text.name, dtype=_TIME).extend_constant(None, len(text))
        unread = text
        for spelling in self._spellings(text):
            read = unread.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
            times = times.fill_null(read.dt.epoch("us").cast(_TIME))
            if times.null_count() == text.null_count():
                break
            unread = text.set(times.is_not_null(), None)
        else:
            others = {cell: self._parse(cell) for cell in unread.drop_nulls().unique()}
            times = times.fill_null(unread.replace_strict(others, default=None, return_dtype=_TIME))
            problem = "is not a date with a time of day. Write it as 2017-07-06 13:40:13"
            refuse_first(times.is_null() & ~text.str.to_lowercase().is_in(MISSING), text, problem)
        seconds = times.dt.epoch("s")
        refuse_first(~seconds.is_between(-86400, _LATEST), text, "is not a likely time. Correct it")
        return times

    def _spellings(self, text: pl.Series) -> tuple[str, ...]:
        if not text.str.contains(_YEAR_LAST).any():
            first = text.first(ignore_nulls=True)
            return _YEAR_FIRST if "T" in str(first) else _YEAR_FIRST[1:]
        if self._day_first is None:
            self._day_first = self._choose_order(text)
        contrary = text.str.contains(_MONTH_FIRST if self._day_first else _DAY_FIRST)
        problem = "has day and month in another order than other rows. Write dates year first"
        refuse_first(contrary, text, problem)
        if not text.str.contains(r"^\d+/\d+/\d{4}|^$").all():
            return ()
        date = "%d/%m/%Y" if self._day_first else "%m/%d/%Y"
        return tuple(f"{date} {clock}" for clock in _CLOCKS)

    def _choose_order(self, text: pl.Series) -> bool:
        if text.str.contains(_DAY_FIRST).any():
            return True
        if text.str.contains(_MONTH_FIRST).any():
            return False
        if not self._dialect.day_first:
            log.warning(
                "%s: dates such as %r are read day first. If that is wrong, write them year first.",
                self._table,
                text.first(ignore_nulls=True),
            )
        return True

    def _parse(self, cell: str) -> datetime | None:
        from dateutil import parser

        day_first = bool(self._day_first and re.match(_YEAR_LAST, cell))
        try:
            time = parser.parse(cell[:80], default=datetime.min, dayfirst=day_first)
            if time.tzinfo:
                time = time.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError):
            return None
        return time if time.year > 1 and re.search(r"\d:\d|\dT\d", cell) else None
