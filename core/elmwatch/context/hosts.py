"""Host context: counts each view in its scopes, and gives the inputs that a bundle judges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elmwatch.compiled import helper, kernel
from elmwatch.context.activity import ACTIVITY, SCOPES, count_view, fill_scope_keys
from elmwatch.context.inputs import (
    COLUMNS,
    INPUTS,
    describe_context,
    describe_conversation,
    describe_flow,
)
from elmwatch.errors import InputError
from elmwatch.hashing import SEEDS
from elmwatch.lookup import Lookup, claim_slot, expect_entry, expect_key, new_lookup

CAPACITY = 600_000
_SCOPES = len(SCOPES)
_TILE = 16  # rows are written side by side, then turned into columns a cache line at a time


class _Floats(NamedTuple):
    counts: np.ndarray  # the lookup's entries
    tile: np.ndarray
    named_tile: np.ndarray  # the same memory as records


def places_of(columns: Sequence[str]) -> np.ndarray:
    if unknown := [column for column in columns if column not in COLUMNS]:
        raise InputError(
            f"This version does not compute the model's input {unknown[0]!r}. Train it again."
        )
    return np.array([COLUMNS.index(column) for column in columns], np.uint32)


class HostContext:
    def __init__(self, capacity: int = CAPACITY) -> None:
        self._lookup = new_lookup(ACTIVITY, capacity)
        counts = self._lookup.entries.view(np.float32).reshape(capacity + 1, -1)
        tile = np.zeros((_TILE, len(COLUMNS)), np.float32)
        self._floats = _Floats(counts, tile, tile.view(INPUTS).ravel())

    def describe(self, views: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The inputs at `places` in COLUMNS, in the shape (places, views)."""
        inputs = np.empty((len(places), len(views)), np.float32)
        keys = np.empty((len(views), _SCOPES), np.uint64)
        _describe(self._lookup, self._floats, SEEDS, views, keys, places, inputs)
        return inputs

    def counts(self) -> dict[str, int]:
        return {"forgotten_contexts": int(self._lookup.hand["forgotten"][0])}


@kernel
def _describe(
    lookup: Lookup,
    floats: _Floats,
    seeds: np.ndarray,
    views: np.ndarray,
    keys: np.ndarray,
    places: np.ndarray,
    inputs: np.ndarray,
) -> None:
    for index in range(len(views)):
        fill_scope_keys(views[index], seeds, keys[index])
    slots, described = keys, 0  # each key is needed once, and its slot takes its place
    for index in range(len(views)):
        view = views[index]
        if index + 8 < len(views):
            _fetch(lookup, keys[index + 8], keys[index + 4])
        for scope in range(_SCOPES):
            slots[index, scope] = claim_slot(lookup, keys[index, scope])
        count_view(lookup.entries, slots[index], view, view.start + view.age)
        while described <= index and not (view.waits and index + 1 < len(views)):
            row = described % _TILE
            describe_flow(views[described], floats.named_tile[row])
            describe_conversation(views[described], floats.named_tile[row])
            describe_context(floats.counts, slots[described], floats.tile[row])
            described += 1
            if row == _TILE - 1 or described == len(views):
                _turn(floats.tile, row + 1, places, inputs, described - row - 1)


@helper
def _fetch(lookup: Lookup, later: np.ndarray, sooner: np.ndarray) -> None:
    for scope in range(_SCOPES):
        expect_key(lookup, later[scope])
        expect_entry(lookup, sooner[scope])


@helper
def _turn(tile: np.ndarray, rows: int, places: np.ndarray, inputs: np.ndarray, first: int) -> None:
    for column in range(len(places)):
        place, values = places[column], inputs[column, first:]
        for row in range(rows):
            values[row] = tile[row, place]
