"""One record as a view, without polars. Anything unusual raises, and is left to a batch."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np

from elmwatch.addresses import address_halves
from elmwatch.records.exporters import EXPORTERS
from elmwatch.records.fields import ADDRESSES, start_at_sender, view_fields
from elmwatch.tables.dialects import TIMES, Dialect
from elmwatch.view import SECOND, VIEW

_BLANK = dict.fromkeys(VIEW.names or (), 0)
_LATEST = 7e9  # seconds since 1970

_halves = lru_cache(maxsize=1 << 14)(address_halves)


def to_view(record: Mapping[str, Any], dialect: Dialect) -> np.ndarray:
    """`record` has our names for its keys, and None for what the exporter left out."""
    exporter = EXPORTERS[dialect.name]
    fields = _BLANK.copy()
    fields["client_high"], fields["client_low"] = _halves(record["src_ip"] + "")
    fields["server_high"], fields["server_low"] = _halves(record["dst_ip"] + "")

    row: dict[str, Any] = dict.fromkeys(exporter.optional, nan)
    row["ipv6"] = (fields["client_high"] | fields["server_high"]) != 0
    for name, value in record.items():
        if name in exporter.codes:
            word = "" if value is None else str.strip(value)
            row[name] = exporter.codes[name](word) if word or name in exporter.optional else nan
        elif name in TIMES:
            row[name] = _microseconds(value, dialect)
        elif name not in ADDRESSES:
            row[name] = nan if value is None else value + 0.0  # text raises
    fields.update(view_fields(row, exporter))
    view = np.array([tuple(fields.values())], VIEW)
    if fields["sent_packets"] < 1:
        start_at_sender(view)
    return view


def _microseconds(time: Any, dialect: Dialect) -> int:
    if not (dialect.epoch_times and type(time) in (float, int)):
        if ":" not in time:
            raise ValueError(time)
        moment = datetime.fromisoformat(time)
        time = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if not 0 <= time <= _LATEST:
        raise ValueError(time)
    return round(time * SECOND)
