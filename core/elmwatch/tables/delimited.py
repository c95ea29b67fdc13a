"""CSV and its kin. polars reads each block that is regular; the csv module reads the others."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import polars as pl

from elmwatch.errors import InputError
from elmwatch.tables.dialects import OTHER
from elmwatch.tables.header import read_header
from elmwatch.tables.layout import find_layout
from elmwatch.tables.source import LINE, Source, count_bytes

_LONGEST_ROW = 1 << 17
_TOTALS = re.compile(rb'"?(grand )?(totals?|sum)"?[,;\t|]', re.I)
_LEADING_BLANKS = re.compile(rb"[\r\n]*")


class DelimitedReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._top = source.first_lines().decode(errors="replace")
        try:
            self._layout = find_layout(self._top, source.name)
            self.decimal_mark = self._layout.decimal_mark(self._top)
        except csv.Error as error:
            raise self._malformed(error, 1) from None
        self.header = read_header(self._layout.names)
        self._positions = {name: place for place, name in enumerate(self.header.spellings)}

    def sample(self, column: str) -> Sequence[object]:
        position = self._positions[column]
        return [cells[position] for cells in self._sample if position < len(cells)]

    def frames(self, columns: list[str], numeric: Collection[str]) -> Iterator[pl.DataFrame]:
        # polars would read the 1.234 of a file with decimal commas as a fraction.
        attempts = [()] if self.decimal_mark == "," else [numeric, ()]
        line = self._layout.lines_above + 1
        for block in self._blocks():
            block = self._without_comments(block)
            self._refuse_totals(block, line)
            lines = count_bytes(block, "\n")
            frame = None
            if lines * len(columns) <= len(block):  # polars fills each empty line with nulls
                tries = (self._read_regular(block, columns, typed, line) for typed in attempts)
                frame = next((frame for frame in tries if frame is not None), None)
            if not block.isspace():
                yield self._read_irregular(block, columns, line) if frame is None else frame
            line += lines

    @cached_property
    def _sample(self) -> list[list[str]]:
        try:
            return self._layout.sample(self._top)
        except csv.Error as error:
            raise self._malformed(error, 1) from None

    def _blocks(self) -> Iterator[bytes]:
        """The lines below the header, not cut inside a quoted cell."""
        rest, quote = b"", self._layout.quote
        for number, block in enumerate(self._source.blocks()):
            if number == 0:
                block = block[sum(map(len, block.splitlines(True)[: self._layout.lines_above])) :]
            block = rest + block
            end = _end_of_whole_rows(block, quote) if quote else len(block)
            rest = block[end:]
            yield block[:end]
        if rest:
            yield rest

    def _without_comments(self, block: bytes) -> bytes:
        """Comments become empty lines, so that lines keep their numbers."""
        mark = (self._layout.comment or "").encode()
        if not mark or mark not in block:
            return block
        block, separator = b"\n" + block, self._layout.separator
        for fields in re.findall(rb"\n#fields.([^\r\n]*)", block):
            if tuple(fields.decode(errors="replace").split(separator)) != self._layout.names:
                raise InputError(
                    f"{self._source.name} joins logs with different fields. Give them one by one."
                )
        return re.sub(rb"\n" + mark + rb"[^\n]*", b"\n", block)[1:]

    def _refuse_totals(self, block: bytes, first_line: int) -> None:
        """A spreadsheet's last row may hold sums, which would pass for one very large flow."""
        last_line = block[-_LONGEST_ROW:].rstrip().rpartition(b"\n")[2]
        if self.header.dialect is not OTHER and _TOTALS.match(last_line):
            line = first_line + count_bytes(block.rstrip(), "\n")
            raise InputError(f"{self._source.name}, line {line}: a row of totals. Remove it.")

    def _read_regular(
        self, block: bytes, columns: list[str], numeric: Collection[str], line: int
    ) -> pl.DataFrame | None:
        """None unless polars reads the block beyond doubt."""
        layout = self._layout
        blank_lines = _LEADING_BLANKS.match(block)[0].count(b"\n")  # type: ignore[index]
        rows = pl.scan_csv(
            block,
            has_header=False,
            schema={name: pl.Float64 if name in numeric else pl.String for name in self._positions},
            separator=layout.separator,
            quote_char=layout.quote,
            skip_lines=blank_lines,
            null_values=layout.unset,
            encoding="utf8" if block.isascii() else "utf8-lossy",
        )
        try:
            frame = rows.select(columns).collect().with_row_index(LINE, line + blank_lines)
        except pl.exceptions.PolarsError:
            return None
        if has_gaps := all(frame[name].has_nulls() for name in columns):
            frame = frame.filter(pl.any_horizontal(pl.col(columns).is_not_null()))
        # polars pads a short row and cuts a long one without a word.
        if count_bytes(block, layout.separator) != frame.height * (len(layout.names) - 1):
            return None
        # A row of spaces, or the header again, passes as text.
        suspects = {columns[0], columns[-1]} if has_gaps or not numeric else set()
        for name in suspects.difference(numeric):
            if frame[name].str.strip_chars().is_in(["", self.header.spelling(name)]).any():
                return None
        return frame

    def _read_irregular(self, block: bytes, columns: list[str], first_line: int) -> pl.DataFrame:
        width, lines, rows = len(self._layout.names), [], []
        line = 0
        try:
            for line, cells in self._layout.rows(block.decode(errors="replace"), strict=True):
                if not self._layout.is_data(cells):
                    continue
                if len(cells) < width or "".join(cells[width:]).strip():
                    raise InputError(
                        f"{self._source.name}, line {first_line + line - 1}: the row has "
                        f"{len(cells)} cells where {width} are expected. Repair or remove it."
                    )
                lines.append(first_line + line - 1)
                rows.append(cells)
        except csv.Error as error:
            raise self._malformed(error, first_line + line) from None
        cells_of = {name: [row[self._positions[name]] for row in rows] for name in columns}
        schema = {LINE: pl.UInt32} | dict.fromkeys(columns, pl.String)
        frame = pl.DataFrame({LINE: lines} | cells_of, schema=schema)
        unset = self._layout.unset
        return frame.with_columns(pl.col(columns).replace(unset, None)) if unset else frame

    def _malformed(self, error: csv.Error, line: int) -> InputError:
        return InputError(
            f"{self._source.name} is not valid CSV from line {line} on ({error}). "
            "Look for a quotation mark that is not closed."
        )


def _end_of_whole_rows(block: bytes, quote: str) -> int:
    """Where the last row begins if one of its cells is still in quotes, else the block's end."""
    end, is_open = len(block), quote.encode() in block and count_bytes(block, quote) % 2 == 1
    while is_open and end > max(len(block) - _LONGEST_ROW, 0):
        start = block.rfind(b"\n", 0, end - 1) + 1
        end, is_open = start, block.count(quote.encode(), start, end) % 2 == 0
    return len(block) if is_open else end
