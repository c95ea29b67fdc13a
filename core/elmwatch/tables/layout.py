"""How a delimited file is laid out, judged from its first lines: separator, header, decimals."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from elmwatch.errors import InputError
from elmwatch.tables.dialects import NSL_KDD, OTHER, UNSW_49_COLUMNS
from elmwatch.tables.header import recognise
from elmwatch.tables.numbers import decimal_mark, looks_numeric

MOST_COLUMNS = 4096

_SEPARATORS = ",;\t|"
_TOP_ROWS = 40  # the header is looked for among these
_SAMPLE_ROWS = 1000
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute[ \t]+('[^']*'|"[^"]*"|\S+)""", re.I | re.M)


class Layout(NamedTuple):
    names: tuple[str, ...]
    lines_above: int  # of the first row of data
    separator: str
    quote: str | None = '"'
    comment: str | None = None
    unset: str | None = None  # stands for no value, in text too

    def rows(self, text: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The cells of each row that is not empty, after the number of its last line."""
        quoting = csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE
        lines = io.StringIO(text, newline="")
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=quoting,  # type: ignore[arg-type]
            skipinitialspace=True,
            strict=strict,
        )
        return ((reader.line_num, cells) for cells in reader if "".join(cells).strip())

    def sample(self, text: str) -> list[list[str]]:
        rows = (cells for line, cells in self.rows(text) if line > self.lines_above)
        return [cells for cells in islice(rows, _SAMPLE_ROWS) if self.is_data(cells)]

    def is_data(self, cells: list[str]) -> bool:
        """False for a comment, and for the header again, as when files are joined end to end."""
        first = cells[0].lstrip("\ufeff").strip()
        if first.startswith(self.comment or "#") and (self.comment or len(cells) < len(self.names)):
            return False
        repeats = (a.strip() == b.strip() for a, b in zip(cells[1:], self.names[1:], strict=False))
        return not (first == self.names[0].strip() and all(repeats))

    def decimal_mark(self, text: str) -> str | None:
        if self.comment or (self.separator == "," and '"' not in text):
            return "."
        return decimal_mark("\n".join("\n".join(cells) for cells in self.sample(text)))


def find_layout(text: str, table: str) -> Layout:
    layout = _zeek(text) or _arff(text) or _plain(text, table)
    if len(layout.names) > MOST_COLUMNS:
        raise InputError(f"{table} has over {MOST_COLUMNS:,} columns. Keep only those needed.")
    return layout


def _zeek(text: str) -> Layout | None:
    if not (fields := re.search(r"^#fields([\t,;|])(.*)", text[:8192], re.M)):
        return None
    separator, above = fields[1], text.count("\n", 0, fields.end()) + 1
    return Layout(tuple(fields[2].rstrip().split(separator)), above, separator, None, "#", "-")


def _arff(text: str) -> Layout | None:
    if not (text.lstrip()[:1] in "@%" and (data := re.search(r"^@data\b", text, re.I | re.M))):
        return None
    names = tuple(name.strip("'\"") for name in _ATTRIBUTE.findall(text, 0, data.start()))
    return Layout(names, text.count("\n", 0, data.end()) + 1, ",", "'", "%") if names else None


def _plain(text: str, table: str) -> Layout:
    tops = {mark: list(islice(Layout((), 0, mark).rows(text), _TOP_ROWS)) for mark in _SEPARATORS}
    if not tops[","]:
        raise InputError(f"{table} is empty. Give a table with a header and rows.")
    separator = max(tops, key=lambda mark: _separated(tops[mark]))
    width = _usual_width(tops[separator])
    if width < 2:
        raise InputError(
            f"{table} is not a table: its lines have no commas, semicolons or tabs. "
            "Give CSV, JSON Lines, Parquet, or a Zeek or Suricata log."
        )
    return _find_header(tops[separator], separator, width, table)


def _find_header(
    top: list[tuple[int, list[str]]], separator: str, width: int, table: str
) -> Layout:
    rows = [row for row in top if 2 * _filled(row[1]) > width] or top  # a title fills few cells
    for line, cells in rows:
        if recognise(cells[:MOST_COLUMNS]) is not OTHER:
            return Layout(_trimmed(cells), line, separator)
    line, cells = next((row for row in rows[:5] if not _numbers(row[1])), rows[0])
    if 2 * _numbers(cells) < len(cells):
        return Layout(_trimmed(cells), line, separator)

    names = next(filter(None, (_published_order(cells) for _, cells in rows)), ())
    if _counts_up(cells):
        return Layout(names or _trimmed(cells), line, separator)
    if not names:
        raise InputError(
            f"{table} has no header, and its {width} columns are not those of NSL-KDD or "
            "UNSW-NB15. Put the names of the columns on the first line."
        )
    # A first row that is cut short must be reported, and not be taken for a title.
    first = next((line for line, cells in top if _numbers(cells) > 2), line)
    return Layout(names, first - 1, separator)


def _published_order(cells: list[str]) -> tuple[str, ...]:
    """The names, if this is a row of a data set that comes without a header. Labels may be cut."""
    width = len(_trimmed(cells))
    if 41 <= width <= 43 and cells[1].strip().lower() in ("tcp", "udp", "icmp"):
        return tuple(NSL_KDD.spellings)[:width]
    if 47 <= width <= 49 and re.fullmatch(r"\d+(\.\d+){3}", cells[0].strip()):
        return tuple(UNSW_49_COLUMNS)[: max(width, min(len(cells), 49))]
    return ()


def _separated(rows: list[tuple[int, list[str]]]) -> tuple[bool, int, int]:
    """The true separator gives the header and every row one width; decimal commas do not."""
    width = _usual_width(rows)
    return width > 1, sum(len(cells) == width for _, cells in rows), width


def _usual_width(rows: list[tuple[int, list[str]]]) -> int:
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(widths, key=lambda width: widths[width] * width, default=1)


def _counts_up(cells: list[str]) -> bool:
    """pandas numbers the columns of an array."""
    return [cell for cell in cells if cell][:3] == ["0", "1", "2"]


def _numbers(cells: list[str]) -> int:
    return sum(map(looks_numeric, cells))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _trimmed(cells: list[str]) -> tuple[str, ...]:
    last = max(place for place, cell in enumerate(cells) if cell.strip())
    return tuple(cells[: last + 1])
