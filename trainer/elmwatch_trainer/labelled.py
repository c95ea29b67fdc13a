"""Labelled tables as one array of inputs, without duplicate rows or columns that leak the label."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from elmwatch.errors import InputError
from elmwatch.model.encoding import category_names, column_inputs
from elmwatch.tables import labelled as tables
from elmwatch.tables.labelled import LABEL

MAX_CATEGORIES = 1000


@dataclass(frozen=True)
class Labelled:
    inputs: np.ndarray  # float32, (columns, rows)
    columns: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    labels: np.ndarray  # of names
    dialect: str
    left_out: dict[str, str]  # column -> why
    duplicates: int  # rows dropped, since a copy in the test part would flatter the scores


def read_labelled(paths: Sequence[Path], label: str | None = None) -> Labelled:
    source = tables.read_labelled(paths, label)
    text = source.text_columns
    batches = [
        batch.with_columns(category_names(batch[name]) for name in text)
        for batch in source.batches()
    ]
    if not batches:
        raise InputError(f"There are no rows in {', '.join(map(str, paths))}.")
    frame = pl.concat(batches, rechunk=False)
    unfit = {name: why for name in source.features if (why := _unfitness(frame[name]))}
    columns = tuple(name for name in source.features if name not in unfit)
    first = frame.select(*columns, LABEL).hash_rows().is_first_distinct()

    categories = {
        name: tuple(frame[name].drop_nulls().unique().sort()) for name in columns if name in text
    }
    inputs = np.empty((len(columns), int(first.sum())), np.float32)
    for values, name in zip(inputs, columns, strict=True):
        values[:] = column_inputs(frame[name].filter(first), categories.get(name))
    # Rows share one object for each name: millions of copies would outweigh the inputs.
    names = frame[LABEL].unique(maintain_order=True)
    codes = frame[LABEL].filter(first).cast(pl.Enum(names)).to_physical().to_numpy()
    labels, left_out = names.to_numpy()[codes], source.left_out | unfit
    dropped = frame.height - len(labels)
    return Labelled(inputs, columns, categories, labels, source.dialect, left_out, dropped)


def _unfitness(column: pl.Series) -> str | None:
    """Why a column must be no input, by its values, whatever its name."""
    if column.dtype == pl.String:
        limit = min(MAX_CATEGORIES, max(len(column) // 2, 20))
        return "text that is too varied to be a category" if column.n_unique() > limit else None
    # Counting up in the rows' own order, or else in one that was shuffled away.
    counts_up = (column.diff() == 1).sum() > 0.9 * len(column)
    span = column.to_frame().select(pl.first().max() - pl.first().min()).item()
    is_serial = counts_up or (span == len(column) - 1 and column.is_unique().all())
    return "a row number" if is_serial and len(column) > 20 else None
