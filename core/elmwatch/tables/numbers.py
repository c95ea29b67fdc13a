"""Numbers as meters and spreadsheets spell them."""

import re

import polars as pl

from elmwatch.tables.faults import refuse_first

MISSING = ["", "-", "?", "na", "n/a", "null", "none", "(empty)"]

# A number in groups of three digits, by the decimal mark that goes with such groups.
_GROUPED = {
    ".": r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?",
    ",": r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?",
}
_SPACED = r"^[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d*)?$"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 may be a fraction or a thousand and more
_NUMERIC = re.compile(
    r"[-+]?(\d[\d\s]*([.,]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?|nan", re.I
)


def looks_numeric(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMERIC.fullmatch(cell.strip()))


def decimal_mark(cells: str) -> str | None:
    """The mark that most of these cells, one on each line, can only have been written with."""

    def votes(mark: str, more: str) -> int:
        fraction = rf"[-+]?\d+[{mark}]\d+(?:e[-+]?\d+)?"
        return len(re.findall(rf"^(?!{_EITHER} *$)(?:{fraction}|{more}) *$", cells, re.I | re.M))

    # Three or four groups with dots and no comma could be an address.
    commas, points = (
        votes(",", r"\d+(?:[. \xa0\u202f]\d{3})+,\d+|\d{1,3}\.\d{3}\.\d{3}"),
        votes(".", _GROUPED["."]),
    )
    return None if commas == points else "," if commas > points else "."


def read_numbers(cells: pl.Series, mark: str | None) -> pl.Series:
    """Null where a cell is missing. With no `mark` known, a cell that reads two ways is refused."""
    if cells.dtype.is_integer() or cells.dtype.is_float():
        return cells
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.UInt8)
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if mark != "," and numbers.null_count() == cells.null_count():
        return numbers
    text = cells.str.strip_chars().str.to_lowercase()
    numbers = pl.select(_respelled(pl.lit(text), mark)).to_series().alias(cells.name)
    unread = numbers.is_null() & ~text.is_in(MISSING)
    if mark is None:
        problem = "could have a decimal comma or a thousands separator. Write it with neither"
        refuse_first(unread & text.str.contains(f"^{_EITHER}$"), cells, problem)
    refuse_first(unread, cells, "is not a number. Correct the cell, or leave it empty")
    return numbers


def _respelled(text: pl.Expr, mark: str | None) -> pl.Expr:
    def without(text: pl.Expr, marks: str, where: str) -> pl.Expr:
        return (
            pl.when(text.str.contains(where)).then(text.str.replace_all(marks, "")).otherwise(text)
        )

    # UNSW-NB15 has some ports in hexadecimal.
    hexadecimal = text.str.extract(r"^0x([0-9a-f]+)$").str.to_integer(base=16, strict=False)
    text = text.str.replace_many(["\N{MINUS SIGN}", "∞"], ["-", "inf"])
    text = text.replace({"true": "1", "false": "0"})
    text = without(text, r"[\s'\u2019]", _SPACED)
    if mark is None:
        text = pl.when(~text.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")).then(text)
    else:
        text = without(text, "," if mark == "." else r"\.", f"^{_GROUPED[mark]}$")
    if mark != ".":
        text = text.str.replace(",", ".", literal=True)
    return pl.coalesce(text.cast(pl.Float64, strict=False), hexadecimal.cast(pl.Float64))
