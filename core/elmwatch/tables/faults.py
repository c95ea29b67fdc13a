"""A fault in one cell. It is raised within a batch, and the table then says where that lies."""

import polars as pl

from elmwatch.errors import InputError


class BadCell(InputError):
    def __init__(self, index: int, column: str, value: object, problem: str) -> None:
        self.index, self.column = index, column
        shown = "a missing value" if value is None else f"{value!r:.60}"
        self.problem = f"{shown} {problem}."
        super().__init__(f"Row {index + 1}, column {column!r}: {self.problem}")


def refuse_first(bad: pl.Series, cells: pl.Series, problem: str) -> None:
    if bad.any():
        index = bad.arg_true()[0]
        raise BadCell(index, cells.name, cells[index], problem)
