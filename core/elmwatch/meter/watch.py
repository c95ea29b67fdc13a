"""Early views of flows: each is looked at when it reaches a few fixed ages.

A flow that has ended, or that has nothing new to show, gets no further views. Views come out at
fixed moments of packet time, so they are the same however the packets are batched.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elmwatch.capture.packet import PACKET, SYN, TCP
from elmwatch.compiled import Record, helper, kernel
from elmwatch.meter.conversation import add_packet, open_view
from elmwatch.meter.table import (
    CAPACITY,
    CONTINUED,
    KEYS,
    SAME,
    FlowTable,
    advance_clock,
    begin_flow,
    extend_flow,
    fill_keys,
    find_flow,
    look_ahead,
    new_flow_table,
    next_overwritten,
    relation,
    slot_of,
)
from elmwatch.view import NOBODY, SECOND, VIEW

# The first is just long enough to see a real client send its SYN again.
AGES = tuple(int(seconds * SECOND) for seconds in (1.1, 4, 11, 24, 60))
_MOMENT = SECOND // 4
_GROUP = 1000  # most views that wait for each other
_BATCH = 5 * _GROUP
_NEVER = np.iinfo(np.int64).max
_NO_PACKETS = np.empty(0, PACKET)
_STATE = np.dtype([("due", "i8"), ("hurried_below", "i8"), ("evicted", "i8")])


class _Watch(NamedTuple):
    views: np.ndarray  # beside the table's flows, and one more that stays blank
    cursors: np.ndarray  # for each age, the first serial number that has not reached it
    state: np.ndarray


class FlowWatcher:
    """Turns batches of packets into batches of views, in fixed memory."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._table = new_flow_table(capacity)
        views, cursors = np.zeros(capacity + 1, VIEW), np.ones(len(AGES), np.int64)
        self._watch = _Watch(views, cursors, np.zeros(1, _STATE))

    def add(self, packets: np.ndarray) -> Iterator[np.ndarray]:
        return self._run(packets, 0)

    def tick(self, now: int) -> Iterator[np.ndarray]:
        """Let time pass on a quiet link."""
        return self._run(_NO_PACKETS, now)

    def finish(self) -> Iterator[np.ndarray]:
        """A last look at every flow with packets that no view has shown."""
        self._watch.state["hurried_below"] = self._table.state["newest"] + 1
        self._watch.state["due"] = 0
        return self._run(_NO_PACKETS, 0)

    def counts(self) -> dict[str, int]:
        return {
            "flows": int(self._table.state["newest"][0]),
            "evicted_flows": int(self._watch.state["evicted"][0]),
        }

    def _run(self, packets: np.ndarray, now: int) -> Iterator[np.ndarray]:
        keys, position, done = np.empty(len(packets), KEYS), -1, False
        while not done:
            views = np.empty(_BATCH, VIEW)
            position, count, done = _meter(
                self._table, self._watch, packets, keys, position, now, views
            )
            if count:
                yield views[:count]


@kernel
def _meter(
    table: FlowTable,
    watch: _Watch,
    packets: np.ndarray,
    keys: np.ndarray,
    position: int,
    until: int,
    out: np.ndarray,
) -> tuple[int, int, bool]:
    """Meter from `position` (-1 at first) until the packets end or `out` is full."""
    if position < 0:
        fill_keys(table, packets, keys)
    state, count = watch.state[0], 0
    for index in range(max(position, 0), len(packets) + 1):
        time = packets[index].time if index < len(packets) else until
        now = advance_clock(table, time) if time else table.state[0].clock
        if index < len(packets) and next_overwritten(table) >= watch.cursors[-1]:
            _evict(table, watch)
        while state.due <= now:
            if count + _GROUP > len(out):
                return index, count, False
            count = _emit_group(table, watch, out, count)
        if index < len(packets):
            look_ahead(table, keys, index, watch.views)
            _add(table, watch, packets[index], keys[index])
    return len(packets), count, True


@helper
def _add(table: FlowTable, watch: _Watch, packet: Record, keys: Record) -> None:
    serial = find_flow(table, keys.flow)
    how = relation(table, serial, packet)
    slot = slot_of(table, serial)
    if how == SAME:
        flow = table.flows[slot]
        extend_flow(table, flow, packet.flags, keys.sender == flow.opener)
    else:
        # A connection that outlives the flow timeout has had all its views, and is nothing new.
        earlier = watch.views[slot]
        goes_on = how == CONTINUED and packet.protocol == TCP and not packet.flags & SYN
        known = goes_on and (earlier.unwatched or earlier.first_speaker != NOBODY)
        slot = slot_of(table, begin_flow(table, keys, packet, serial, how))
        flow = table.flows[slot]
        flow.opener = keys.sender
        watch.views[slot] = watch.views[-1]
        open_view(watch.views[slot], packet)
        watch.views[slot].unwatched |= known
        watch.state[0].due = min(watch.state[0].due, _moment_after(flow.born + AGES[0]))
    add_packet(watch.views[slot], packet, keys.sender == flow.opener, flow.last - flow.born)


@helper
def _evict(table: FlowTable, watch: _Watch) -> None:
    """The ring is full of young flows: give the oldest their last look now."""
    state = watch.state[0]
    if state.hurried_below <= watch.cursors[-1]:
        evicted = min(_GROUP, len(table.flows))
        state.hurried_below = watch.cursors[-1] + evicted
        state.evicted += evicted
        state.due = min(state.due, table.state[0].clock)


@helper
def _emit_group(table: FlowTable, watch: _Watch, out: np.ndarray, count: int) -> int:
    """Write up to a group of the views that are due, and note when the next are."""
    state, cursors, newest = watch.state[0], watch.cursors, table.state[0].newest
    moment = state.due or table.state[0].clock
    first, due = count, _NEVER
    for stage in range(len(AGES)):
        while cursors[stage] <= newest:
            slot = slot_of(table, cursors[stage])
            born, view = table.flows[slot].born, watch.views[slot]
            ripe = born + AGES[stage] <= moment
            if not ripe and cursors[stage] >= state.hurried_below:
                due = min(due, _moment_after(born + AGES[stage]))
                break
            if count == first + _GROUP:
                due = moment
                break
            if not view.unwatched and (view.changed or (ripe and _is_held_open(view))):
                view.age, view.waits = max(moment - born, view.duration), True
                out[count] = view
                view.changed = False
                view.look += 1
                count += 1
            cursors[stage] += 1
        if due == moment:
            break
    if count > first:
        out[count - 1].waits = False
    state.due = due
    return count


@helper
def _is_held_open(view: Record) -> bool:
    return view.protocol == TCP and view.first_closer == NOBODY and view.sent_packets > 1


@helper
def _moment_after(time: int) -> int:
    return (time + _MOMENT - 1) // _MOMENT * _MOMENT
