"""A fault in one cell, raised where only the batch is known and placed by whoever reads the table."""

from typing import TYPE_CHECKING

from elmwatch.errors import InputError

if TYPE_CHECKING:
    import polars as pl


class BadCell(InputError):
    def __init__(self, index: int, column: str, value: object, problem: str) -> None:
        self.index, self.column = index, column
        shown = "an empty cell" if value is None else f"{value!r:.60}"
        self.problem = f"{shown} {problem}."
        super().__init__(f"Row {index + 1}, column {column!r}: {self.problem}")


def refuse_first(bad: "pl.Series", cells: "pl.Series", problem: str) -> None:
    if bad.any():
        index = bad.arg_true()[0]
        raise BadCell(index, cells.name, cells[index], problem)
