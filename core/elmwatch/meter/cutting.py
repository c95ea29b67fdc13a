"""Cuts packets into CICFlowMeter's flows, and sets aside the sums of those that are final."""

from typing import NamedTuple

import numpy as np

from elmwatch.capture.packet import ACK, FIN, SYN
from elmwatch.compiled import Record, helper, kernel
from elmwatch.meter.dialects import see_as_2017, see_as_corrected
from elmwatch.meter.statistics import STATISTICS, add_packet, is_from_source, set_ends
from elmwatch.meter.table import (
    CONTINUED,
    FLOW_TIMEOUT,
    SAME,
    FlowTable,
    advance_clock,
    begin_flow,
    extend_flow,
    extend_flow_2017,
    fill_keys,
    find_flow,
    look_ahead,
    next_overwritten,
    relation,
    relation_2017,
    slot_of,
)

_BATCH = 8192
# What a flow leaves to the next one with its key.
_LEGACY = np.dtype(
    [("connection_start", "i8"), ("opener_is_source", "?"), ("named_backwards", "?")]
)
_STATE = np.dtype(
    [
        ("is_2017", "?"),
        ("size", "i8"),  # of the part of `unfinished` that is in use
        ("cursor", "i8"),  # the first serial number whose row is not final
        ("hurried_below", "i8"),  # flows with a lower serial number are final at any age
        ("ready", "i8"),
        ("ready_since", "i8"),
        ("evicted", "i8"),
    ],
    align=True,
)


class Rows(NamedTuple):
    legacies: np.ndarray  # beside the table's flows
    unfinished: np.ndarray  # a ring of statistics by serial number, and one more that stays blank
    final: np.ndarray
    state: np.ndarray


def new_rows(is_2017: bool, capacity: int) -> Rows:
    unfinished, final = np.zeros(capacity + 1, STATISTICS), np.empty(_BATCH, STATISTICS)
    state = np.zeros(1, _STATE)
    state["is_2017"], state["size"], state["cursor"] = is_2017, 1, 1
    return Rows(np.zeros(capacity, _LEGACY), unfinished, final, state)


@kernel
def meter_rows(
    table: FlowTable, rows: Rows, packets: np.ndarray, keys: np.ndarray, position: int, until: int
) -> tuple[int, bool]:
    """Meter from `position` (-1 at first) until the packets end or a batch of rows is full."""
    if position < 0:
        for packet in packets:
            see_as_2017(packet) if rows.state[0].is_2017 else see_as_corrected(packet)
        fill_keys(table, packets, keys)
    for index in range(max(position, 0), len(packets)):
        if not _finalise(table, rows):
            return index, False
        advance_clock(table, packets[index].time)
        look_ahead(table, keys, index, rows.unfinished[: rows.state[0].size + 1])
        _add(table, rows, packets[index], keys[index])
    if until:
        advance_clock(table, until)
    return len(packets), _finalise(table, rows)


@helper
def _finalise(table: FlowTable, rows: Rows) -> bool:
    """Set aside the rows that are final or whose slot is needed. False if there is no room."""
    state, now = rows.state[0], table.state[0].clock
    while state.cursor <= table.state[0].newest:
        born = table.flows[slot_of(table, state.cursor)].born
        is_due = now - born > FLOW_TIMEOUT or state.cursor < state.hurried_below
        if not is_due and state.cursor > next_overwritten(table):
            break
        if state.ready == len(rows.final):
            return False
        statistics = _statistics(rows, state.cursor)
        if statistics.gaps.count or not state.is_2017:  # which drops flows of one packet
            state.ready_since = state.ready_since if state.ready else now
            rows.final[state.ready] = statistics
            state.ready += 1
        state.evicted += not is_due
        state.cursor += 1
    return True


@helper
def _add(table: FlowTable, rows: Rows, packet: Record, keys: Record) -> None:
    is_2017, serial = rows.state[0].is_2017, find_flow(table, keys.flow)
    how = relation_2017(table, serial) if is_2017 else relation(table, serial, packet)
    if how == SAME and serial < rows.state[0].cursor:  # its row was set aside to make room
        how = CONTINUED
    if how != SAME:
        serial = _begin(table, rows, packet, keys, serial, how)
    flow, statistics = table.flows[slot_of(table, serial)], _statistics(rows, serial)
    # The Java compares addresses alone, so what a host sends to itself is all forward.
    is_fwd = is_from_source(statistics, packet) or (is_2017 and how != SAME)
    if how != SAME:
        flow.fin_senders = (1 if is_fwd else 2) if packet.flags & FIN else 0
    elif is_2017:
        extend_flow_2017(flow, packet.flags)
    else:
        extend_flow(table, flow, packet.flags, is_fwd)
    add_packet(statistics, packet, is_fwd, not (is_2017 and packet.flags & FIN))


@helper
def _begin(
    table: FlowTable, rows: Rows, packet: Record, keys: Record, earlier: int, how: int
) -> int:
    """Start a flow, and decide which of its ends is forward."""
    old = rows.legacies[slot_of(table, earlier)]
    is_opener = keys.sender == table.flows[slot_of(table, earlier)].opener
    was_source, was_named_backwards = is_opener == old.opener_is_source, old.named_backwards
    serial = begin_flow(table, keys, packet, earlier, how)
    new = rows.legacies[slot_of(table, serial)]
    if how == CONTINUED:
        is_source = was_source
        new.opener_is_source, new.connection_start = old.opener_is_source, old.connection_start
    else:
        is_source = rows.state[0].is_2017 or packet.flags & (SYN | ACK) != SYN | ACK
        new.opener_is_source, new.connection_start = is_source, packet.time
    new.named_backwards = earlier != 0 and was_named_backwards ^ (is_source != was_source)
    _make_blank(rows, serial)
    statistics = _statistics(rows, serial)
    statistics.connection_start = new.connection_start
    statistics.named_backwards = new.named_backwards
    set_ends(statistics, packet, is_source)
    return serial


@helper
def _statistics(rows: Rows, serial: int) -> Record:
    return rows.unfinished[np.uint64(serial & (rows.state[0].size - 1))]


@helper
def _make_blank(rows: Rows, serial: int) -> None:
    """The ring of statistics doubles when it is full, so it uses memory only as the rate needs."""
    state, ring = rows.state[0], rows.unfinished
    if serial - state.cursor == state.size:
        for moved in range(state.cursor, serial):
            ring[moved & (2 * state.size - 1)] = ring[moved & (state.size - 1)]
        state.size *= 2
    ring[serial & (state.size - 1)] = ring[-1]
