"""An incident as the store gives it back."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

import orjson
from pydantic import TypeAdapter

from elmwatch.incidents.incident import Incident

Origin = Literal["sensor", "posted", "upload", "demo", "fleet"]
Status = Literal["open", "acknowledged", "muted"]


@dataclass(frozen=True, slots=True)
class StoredIncident(Incident):
    """An incident, where it came from and what has been done about it."""

    origin: Origin
    sensor: str
    status: Status
    # Orders listings and the timeline: `raised_at` for live traffic, else the time of arrival.
    reported_at: float
    number: int  # order of arrival
    change: int  # rises whenever the incident grows or its status changes


_ADAPTER = TypeAdapter(StoredIncident)
_COLUMNS = ("origin", "sensor", "status", "reported_at", "number", "change")


def from_row(row: sqlite3.Row) -> StoredIncident:
    return _ADAPTER.validate_python(orjson.loads(row["body"]) | {key: row[key] for key in _COLUMNS})
