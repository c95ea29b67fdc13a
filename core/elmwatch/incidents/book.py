"""The tables in which flagged views are tallied. Each has a fixed size."""

from typing import NamedTuple

import numpy as np

from elmwatch.hashing import SEEDS
from elmwatch.lookup import ENTRY_FIELDS, Lookup, new_lookup

BY_PAIR, BY_TARGET, BY_SOURCE = range(3)

TALLY = np.dtype(
    [
        *ENTRY_FIELDS,
        ("number", "i8"),
        ("by", "i8"),
        ("is_raised", "?"),
        ("evidence", "f8"),
        ("benign_before", "i8"),  # the hosts' counts of views when it was last added to
        ("flagged_before", "i8"),
        ("latest", "i8"),  # moment of the latest view
        ("first_seen", "i8"),
        ("last_seen", "i8"),
        ("flows", "i8"),
        ("packets", "i8"),
        ("bytes", "i8"),
        ("unanswered", "i8"),
        ("fruitless", "i8"),
        ("proven", "i8"),
        ("members", "i8"),  # distinct sources of a target, or targets of a source
        ("ports", "i8"),
        ("batch", "i8"),  # the batch in which it was last reported, and where
        ("report", "i8"),
    ],
    align=True,
)
OUTCOME = np.dtype(
    [
        ("report", "i4"),  # the place of the view's raised tally among the reports, or -1
        ("proves_source", "?"),
        ("hosts", "u8", 3),  # keys, by kind of tally
        ("attack", "u8"),
        ("flow", "u8"),
    ],
    align=True,
)
_HOSTS = np.dtype([*ENTRY_FIELDS, ("benign", "i8"), ("flagged", "i8")])
# What has been counted: a flow's packets and bytes, or a host or port, and by which tally.
_MARK = np.dtype([*ENTRY_FIELDS, ("tally", "u4"), ("packets", "u4"), ("bytes", "i8")])
_STATE = np.dtype([("tallies", "i8"), ("batch", "i8")])


class Book(NamedTuple):
    tallies: Lookup
    hosts: Lookup  # counts of views, from the first that was flagged
    marks: Lookup
    state: np.ndarray
    seeds: np.ndarray


def new_book() -> Book:
    lookups = new_lookup(TALLY, 50_000), new_lookup(_HOSTS, 50_000), new_lookup(_MARK, 250_000)
    return Book(*lookups, np.zeros(1, _STATE), SEEDS)
