"""Labelled tables as training and evaluation take them: normalised inputs and a clean label."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from elmwatch.errors import InputError
from elmwatch.tables.labels import LabelCleaner
from elmwatch.tables.leaks import LABEL_NAMES, reason_to_leave_out
from elmwatch.tables.normalising import apply_rules, match_precision, rules_for, source_columns
from elmwatch.tables.reading import Table, open_table
from elmwatch.tables.source import Readable

LABEL = "label"


def read_labelled(
    readables: Iterable[Readable] | str | Path,
    label: str | None = None,
    families: bool = True,
    features: Sequence[str] | None = None,
    text_columns: Collection[str] | None = None,
    known: Iterable[str] = (),
) -> "Labelled":
    """`features` and `text_columns` default to all that is fit to train on.

    To evaluate a bundle, give its own, and its attack types as `known`.
    """
    readables = [readables] if isinstance(readables, str | Path) else readables
    tables = list(map(open_table, readables))
    cleaner = LabelCleaner(tables[0].dialect, families, known)
    return Labelled(tables, label, cleaner, features, text_columns)


class Labelled:
    """One or more tables of one dialect."""

    def __init__(
        self,
        tables: list[Table],
        label: str | None,
        cleaner: LabelCleaner,
        features: Sequence[str] | None,
        text_columns: Collection[str] | None,
    ) -> None:
        self.tables, self._cleaner = tables, cleaner
        first = self.tables[0]
        for table in self.tables:
            if table.dialect is not first.dialect:
                raise InputError(
                    f"{first.name} holds {first.dialect.title} rows and {table.name} holds "
                    f"{table.dialect.title} rows, whose columns mean other things. Use one kind."
                )
        self.dialect = first.dialect.name
        self._labels = [_label_column(table, label) for table in self.tables]
        self.label = self._labels[0]
        usable, self.left_out = self._sort_columns()
        self.features = list(features or usable)
        if not self.features:
            raise InputError(f"{first.name} has no columns to learn from, beside its label.")
        text = first.text_columns if text_columns is None else text_columns
        self.text_columns = [name for name in self.features if name in text]

    def batches(self) -> Iterator[pl.DataFrame]:
        """Frames of the features, as Float32 or text, and LABEL."""
        sources = source_columns(self.dialect, self.features)
        for table, label in zip(self.tables, self._labels, strict=True):

            def prepare(frame: pl.DataFrame, label: str = label) -> pl.DataFrame:
                labels = self._cleaner.clean(frame[label]).alias(LABEL)
                frame = apply_rules(frame, self.dialect, self.features)
                return pl.DataFrame([*(self._input(frame[name]) for name in self.features), labels])

            yield from table.map(prepare, [*sources, label], {*self.text_columns, label})

    def _input(self, column: pl.Series) -> pl.Series:
        if column.name in self.text_columns:
            return column
        values = column.cast(pl.Float32).to_numpy(writable=True)
        match_precision(values, self.dialect)
        return pl.Series(column.name, values)

    def _sort_columns(self) -> tuple[list[str], dict[str, str]]:
        """The columns to train on, and the reason for leaving out each of the others."""
        present = dict.fromkeys(name for table in self.tables for name in table.columns)
        shared = set(present).intersection(*(table.columns for table in self.tables))
        usable, left_out = [], {}
        for name in {**present, **rules_for(self.dialect)}:
            if name in self._labels:
                continue
            reason = reason_to_leave_out(self.tables[0], name)
            if not reason and not shared.issuperset(source_columns(self.dialect, [name])):
                reason = "not in every table, or made from a column that is not"
            if not reason:
                usable.append(name)
            elif name in present:
                left_out[name] = reason
        return usable, left_out


def _label_column(table: Table, label: str | None) -> str:
    if label is None:
        found = [name for name in table.columns if re.fullmatch(LABEL_NAMES, name)]
        name = table.dialect.label if table.dialect.label in found else next(iter(found), None)
    else:
        name = table.header.find(label)
    if name is None:
        names = [table.header.spelling(name) for name in table.columns]
        shown = ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-6:]])
        raise InputError(
            f"{table.name} has no label column{f' called {label!r}' if label else ''}. "
            f"Name the one that holds the classes with --label. Its columns: {shown}."
        )
    return name
