"""Batches of a flow log as views."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from elmwatch.records.address_parser import parse_addresses
from elmwatch.records.exporters import EXPORTERS
from elmwatch.records.fields import (
    ADDRESSES,
    require_flow_log,
    start_at_sender,
    view_columns,
    view_fields,
)
from elmwatch.tables.dialects import DIALECTS, Dialect
from elmwatch.tables.faults import refuse_first
from elmwatch.tables.reading import Table
from elmwatch.view import VIEW


def table_views(table: Table) -> Iterator[np.ndarray]:
    """One view for each row, in the table's order."""
    require_flow_log(table.header, table.name)
    columns = view_columns(table.dialect, table.columns)
    return table.map(lambda frame: to_views(frame, table.dialect), columns)


def to_views(frame: pl.DataFrame, dialect: Dialect | str) -> np.ndarray:
    dialect = DIALECTS[dialect] if isinstance(dialect, str) else dialect
    exporter = EXPORTERS[dialect.name]
    views = np.zeros(frame.height, VIEW)
    client, server = (parse_addresses(frame[name]) for name in ADDRESSES)
    views["client_high"], views["client_low"] = client
    views["server_high"], views["server_low"] = server

    row = {"ipv6": (client[0] | server[0]) != 0}
    row |= dict.fromkeys(exporter.optional, np.broadcast_to(np.nan, frame.height))
    for name in view_columns(dialect, frame.columns):
        if name in exporter.codes:
            row[name] = _coded(frame[name], exporter.codes[name], name in exporter.optional)
        elif name not in ADDRESSES:
            row[name] = frame[name].to_physical().cast(pl.Float64).to_numpy()
    with np.errstate(invalid="ignore", over="ignore"):
        for field, values in view_fields(row, exporter).items():
            views[field] = values
    start_at_sender(views)
    return views


def _coded(cells: pl.Series, code: Callable[[str], int], optional: bool) -> np.ndarray:
    def number(word: str) -> int | None:
        try:
            return min(code(word), 1 << 16) if word or optional else None
        except ValueError:
            return None

    words = cells.fill_null("")
    distinct = words.unique().to_list()
    places = words.cast(pl.Enum(distinct)).to_physical()
    numbers = pl.Series(list(map(number, distinct)), dtype=pl.Int64).gather(places)
    refuse_first(numbers.is_null(), cells, "cannot stand here. Correct it")
    return numbers.to_numpy()
