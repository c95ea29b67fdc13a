"""A hash table of fixed size that forgets what is least in use, for host context and tallies.

Slots are reused in a circle, and an entry with lives left is passed over and loses one (the CLOCK
rule). A flood of forged addresses, each seen once, thus pushes out little but itself. What is
forgotten depends on the order of arrival alone, never on the hash seed.
"""

from typing import Any, NamedTuple

import numpy as np

from elmwatch.compiled import helper
from elmwatch.hashing import bucket_of, prefetch

ENTRY_FIELDS = [("key", "u8"), ("next", "u4"), ("lives", "u4")]
_HAND = np.dtype([("slot", "i8"), ("forgotten", "i8")])
_LIVES_OF_A_REUSED_ENTRY = 4


class Lookup(NamedTuple):
    buckets: np.ndarray  # the first slot of each chain; slot 0 is never used and ends a chain
    entries: np.ndarray  # records that begin with ENTRY_FIELDS
    hand: np.ndarray


def new_lookup(entry: np.dtype, capacity: int) -> Lookup:
    buckets = np.zeros(2 << (capacity - 1).bit_length(), np.uint32)
    return Lookup(buckets, np.zeros(capacity + 1, entry), np.zeros(1, _HAND))


@helper
def expect_key(lookup: Lookup, key: Any) -> None:
    """Start fetching the bucket of a key that will soon be needed."""
    prefetch(lookup.buckets, bucket_of(key, lookup.buckets))


@helper
def expect_entry(lookup: Lookup, key: Any) -> None:
    """The same for the entry, some time after `expect_key`."""
    prefetch(lookup.entries, lookup.buckets[bucket_of(key, lookup.buckets)])


@helper
def find_slot(lookup: Lookup, key: Any) -> Any:
    """The slot that holds `key`, or 0."""
    slot = lookup.buckets[bucket_of(key, lookup.buckets)]
    while slot and lookup.entries[slot].key != key:
        slot = lookup.entries[slot].next
    return slot


@helper
def claim_slot(lookup: Lookup, key: Any) -> Any:
    """The slot that holds `key`; a blank one if the key is new."""
    slot = find_slot(lookup, key)
    if slot:
        entry = lookup.entries[slot]
        entry.lives = max(entry.lives, _LIVES_OF_A_REUSED_ENTRY)
        return slot
    slot = _free_slot(lookup)
    bucket = bucket_of(key, lookup.buckets)
    lookup.entries[slot] = lookup.entries[0]
    lookup.entries[slot].key = key
    lookup.entries[slot].next = lookup.buckets[bucket]
    lookup.buckets[bucket] = slot
    return slot


@helper
def _free_slot(lookup: Lookup) -> Any:
    hand = lookup.hand[0]
    while True:
        hand.slot = hand.slot + 1 if hand.slot + 1 < len(lookup.entries) else 1
        entry = lookup.entries[hand.slot]
        if not entry.lives:
            break
        entry.lives -= 1
    if entry.key:
        _unlink(lookup, hand.slot)
        expect_key(lookup, lookup.entries[min(hand.slot + 12, len(lookup.entries) - 1)].key)
        hand.forgotten += 1
    return np.uint32(hand.slot)


@helper
def _unlink(lookup: Lookup, slot: int) -> None:
    entry = lookup.entries[slot]
    bucket = bucket_of(entry.key, lookup.buckets)
    before = lookup.buckets[bucket]
    if before == slot:
        lookup.buckets[bucket] = entry.next
        return
    while lookup.entries[before].next != slot:
        before = lookup.entries[before].next
    lookup.entries[before].next = entry.next
