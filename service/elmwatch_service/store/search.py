"""Listings and counts, in a time that does not depend on how much the store holds."""

import heapq
import math
import sqlite3
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, IPvAnyAddress

from elmwatch_service.store.database import Database
from elmwatch_service.store.rows import Origin, Status, StoredIncident, from_row

MINUTE, HOUR, DAY = 60, 3600, 86400
MOST_BUCKETS = 180
YEAR_10000 = 253_402_300_800
KIND = ("attack_type", "status", "origin", "sensor")


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not match everything

    attack_type: str | None = None
    status: Status | None = None
    origin: Origin | None = None
    sensor: str | None = Field(None, description="The name of the sensor that raised it.")
    since: float | None = Field(
        None, ge=0, le=YEAR_10000, description="Earliest `reported_at`, in seconds since 1970."
    )
    until: float | None = Field(None, ge=0, le=YEAR_10000, description="Latest `reported_at`.")

    def kind(self) -> dict[str, Any]:
        return self.model_dump(include=set(KIND), exclude_none=True)


class Search(Filter):
    address: IPvAnyAddress | None = Field(None, description="Its source or its target.")
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(
        None, pattern=r"^-?[0-9]{1,20}(\.[0-9]{1,20})?_[0-9]{1,18}$", description="A page's `next`."
    )


@dataclass
class Page:
    """Newest first. `next` is the cursor of the next page; events go on from `change`."""

    incidents: list[StoredIncident]
    next: str | None
    change: int


@dataclass
class Bucket:
    start: int
    counts: dict[str, int]


@dataclass
class Timeline:
    """Incidents of each attack type in buckets of `step` seconds. Empty buckets are left out."""

    since: float
    until: float
    step: int
    buckets: list[Bucket]


def find_page(database: Database, search: Search) -> Page:
    before = (math.inf if search.until is None else search.until, math.inf)
    if search.cursor:
        reported_at, number = search.cursor.split("_")
        before = min(before, (float(reported_at), int(number)))
    since = -math.inf if search.since is None else search.since
    with database.reading() as connection:
        runs = [
            connection.execute(
                f"SELECT reported_at, number FROM incidents INDEXED BY {index} "
                f"WHERE {_equal(values)} AND reported_at >= ? AND (reported_at, number) < (?, ?) "
                "ORDER BY reported_at DESC, number DESC",
                [*values.values(), since, *before],
            )
            for index, values in _index_runs(connection, search)
        ]
        merged = heapq.merge(*(map(tuple, run) for run in runs), reverse=True)
        # An incident whose source is its target comes up in two runs.
        keys = [key for key, _ in islice(groupby(merged), search.limit + 1)]
        for run in runs:
            run.close()
        query = "SELECT * FROM incidents WHERE number = ?"
        rows = [connection.execute(query, [key[1]]).fetchone() for key in keys[: search.limit]]
        [change] = connection.execute("SELECT coalesce(max(change), 0) FROM incidents").fetchone()
        incidents = [from_row(row) for row in rows]
    is_last = len(keys) <= search.limit
    cursor = None if is_last else "{:.20f}_{}".format(*keys[search.limit - 1])
    return Page(incidents, cursor, change)


def _index_runs(connection: sqlite3.Connection, search: Search) -> list[tuple[str, dict[str, Any]]]:
    """The stretches of indexes, each in order of time, that together hold the matches."""
    wanted = search.kind()
    if not (wanted or search.address):
        return [("by_time", {})]
    query = f"SELECT {', '.join(KIND)} FROM tallies WHERE step = 0 AND {_equal(wanted)}"
    kinds = [dict(row) for row in connection.execute(query, [*wanted.values()])]
    if not search.address:
        return [("by_kind", kind) for kind in kinds]
    address = str(search.address)
    return [(f"by_{end}", {end: address, **kind}) for end in ("source", "target") for kind in kinds]


def _equal(values: dict[str, Any]) -> str:
    return " AND ".join(f"{column} = ?" for column in values) or "true"


def timeline(database: Database, wanted: Filter) -> Timeline:
    kind = wanted.kind()
    until = time.time() if wanted.until is None else wanted.until
    counts: defaultdict[int, dict[str, int]] = defaultdict(dict)
    with database.reading() as connection:
        since = wanted.since
        if since is None:
            [oldest] = connection.execute("SELECT min(reported_at) FROM incidents").fetchone()
            since = max(until - 7 * DAY, min(until - HOUR, oldest or until))
        step = next((step for step in (MINUTE, HOUR) if until - since <= step * MOST_BUCKETS), DAY)
        for start, attack_type, count in connection.execute(
            "SELECT start, attack_type, sum(incidents) FROM tallies "
            f"WHERE step = ? AND start > ? AND start <= ? AND {_equal(kind)} GROUP BY 1, 2",
            [step, since - step, until, *kind.values()],
        ):
            counts[start][attack_type] = count
    return Timeline(since, until, step, [Bucket(*bucket) for bucket in counts.items()])


def totals(database: Database, *columns: str) -> Counter[Any]:
    """How many incidents the store holds for each value of the given columns of `KIND`."""
    query = f"SELECT sum(incidents), {', '.join(columns)} FROM tallies WHERE step = 0"
    with database.reading() as connection:
        rows = connection.execute(f"{query} GROUP BY {', '.join(columns)}").fetchall()
    return Counter({(row[1:] if len(columns) > 1 else row[1]): row[0] for row in rows})
