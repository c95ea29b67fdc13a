"""Rows judged each by its own columns, with a bundle that was trained on tables of its dialect."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from math import nan
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from elmwatch.ahead import ahead
from elmwatch.model.bundle import Bundle
from elmwatch.model.encoding import UNSEEN
from elmwatch.prediction.routing import require_fit
from elmwatch.records.fields import PLACE_AND_TIME, require_flow_log, view_columns
from elmwatch.records.views import to_views
from elmwatch.tables.dialects import IDENTITY
from elmwatch.tables.faults import BadCell
from elmwatch.tables.normalising import Rule, apply_rules, match_precision, source_columns
from elmwatch.tables.reading import Table

log = logging.getLogger(__name__)


class Placed(NamedTuple):
    """The rows that have addresses and a time, by start: the arguments of `Grouping.add`."""

    views: np.ndarray
    inputs: np.ndarray
    nodes: np.ndarray
    scores: np.ndarray


class _Located(NamedTuple):
    views: np.ndarray
    rows: np.ndarray  # that the views came from

    def place(self, inputs: np.ndarray, nodes: np.ndarray, scores: np.ndarray) -> Placed:
        rows = self.rows
        return Placed(self.views, inputs.take(rows, axis=1), nodes[rows], scores[rows])


class Judged(NamedTuple):
    nodes: np.ndarray
    scores: np.ndarray
    placed: Placed | None


def describe_frame(bundle: Bundle, frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Views and inputs, by start, of a frame in the bundle's dialect and under our names."""
    inputs = _inputs(bundle, apply_rules(frame, bundle.dialect, bundle.columns))
    views, rows = _locate(frame, bundle.dialect)
    return views, inputs.take(rows, axis=1)


def place_table(bundle: Bundle, table: Table) -> Iterator[Placed]:
    require_fit(bundle, table.header, table.name)
    require_flow_log(table.header, table.name)
    return (judged.placed for judged in judge_table(bundle, table, True) if judged.placed)


def judge_table(bundle: Bundle, table: Table, with_views: bool) -> Iterator[Judged]:
    columns = source_columns(bundle.dialect, bundle.columns)
    text = set(bundle.encoding.categories)
    if with_views:
        columns += view_columns(table.dialect, table.columns)
        text |= table.dialect.text | IDENTITY
    unknown: Counter[str] = Counter()

    def prepare(frame: pl.DataFrame) -> tuple[np.ndarray, _Located | None]:
        located = _locate(frame, bundle.dialect) if with_views else None
        frame = apply_rules(frame, bundle.dialect, bundle.columns)
        inputs = _inputs(bundle, frame)
        for name, values in zip(bundle.columns, inputs, strict=True):
            is_text = name in bundle.encoding.categories
            unknown[name] += int((values == UNSEEN).sum()) if is_text else frame[name].null_count()
        return inputs, located

    for inputs, located in ahead(table.map(prepare, columns, text), depth=2):
        nodes, scores = bundle.judge(inputs)
        yield Judged(nodes, scores, located and located.place(inputs, nodes, scores))
    if counts := [f"{n:,} in {table.header.spelling(name)!r}" for name, n in (+unknown).items()]:
        log.warning(
            "%s: cells that are empty, or hold a word that the model never met, were judged as "
            "unknown: %s.",
            table.name,
            ", ".join(counts),
        )


def record_inputs(bundle: Bundle, record: dict[str, Any], rules: Mapping[str, Rule]) -> np.ndarray:
    """The inputs of one record, which has our names for its keys and is changed in place."""
    record.update(
        {
            name: function(*[nan if record[s] is None else record[s] + 0.0 for s in sources])
            for name, (sources, function) in rules.items()
        }
    )
    inputs = bundle.encoding.inputs_from_record(record)
    match_precision(inputs, bundle.dialect)
    return inputs


def _inputs(bundle: Bundle, frame: pl.DataFrame) -> np.ndarray:
    inputs = bundle.encoding.inputs_from_frame(frame)
    match_precision(inputs, bundle.dialect)
    return inputs


def _locate(frame: pl.DataFrame, dialect: str) -> _Located:
    placed = pl.all_horizontal(pl.col(PLACE_AND_TIME).is_not_null())
    rows = np.flatnonzero(frame.select(placed).to_series().to_numpy())
    try:
        views = to_views(frame[rows], dialect)
    except BadCell as fault:
        fault.index = int(rows[fault.index])
        raise
    order = np.argsort(views["start"], kind="stable")
    return _Located(views[order], rows[order])
