"""Views in order of start. Exporters write a flow when it ends, or when it times out."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from elmwatch.records.views import table_views
from elmwatch.tables.reading import Table
from elmwatch.view import SECOND, VIEW

log = logging.getLogger(__name__)

HELD_BACK = 1 << 20
_BATCH = 1 << 14


def views_by_start(tables: Iterable[Table]) -> Iterator[np.ndarray]:
    batches = chain.from_iterable(map(table_views, tables))
    return (views for views, _ in by_start(batches))


def by_start(
    batches: Iterable[np.ndarray], held_back: int = HELD_BACK
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of views, each with the numbers of the rows that they came from.

    The order is exact unless a flow is written after over `held_back` that started later.
    """
    clock, late = 0, 0
    for views, rows in _sorted_runs(batches, held_back):
        late += int(np.searchsorted(views["start"], clock - SECOND))
        clock = max(clock, int(views["start"][-1]))
        yield views, rows
    if late:
        log.warning(
            "%d flows came too late to be put in order of start, and were judged where they came. "
            "If there are several logs, give the oldest first.",
            late,
        )


def _sorted_runs(
    batches: Iterable[np.ndarray], held_back: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    # Pages of these that are never written take no memory.
    capacity = held_back + held_back // 2 + 1
    pool, rows = np.empty(capacity, VIEW), np.empty(capacity, np.int64)
    raw = pool.view(f"V{VIEW.itemsize}")  # numpy copies a record with fields one field at a time
    filled = seen = 0

    def release(keep: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        order = np.argsort(pool["start"][:filled], kind="stable")
        leaving, staying = order[: filled - keep], order[filled - keep :]
        for first in range(0, len(leaving), _BATCH):
            chosen = leaving[first : first + _BATCH]
            yield raw.take(chosen).view(VIEW), rows[chosen]
        raw[:keep], rows[:keep] = raw.take(staying), rows[staying]

    for views in batches:
        while len(views):
            if filled == capacity:
                yield from release(held_back)
                filled = held_back
            count = min(len(views), capacity - filled)
            raw[filled : filled + count] = views[:count].view(raw.dtype)
            rows[filled : filled + count] = np.arange(seen, seen + count)
            views, filled, seen = views[count:], filled + count, seen + count
    yield from release(0)
