"""CICFlowMeter rows. A row is final when its flow is 120 s old, so rows come in order of start."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from elmwatch.capture.packet import ACK, FIN, PACKET, SYN
from elmwatch.compiled import Record, helper, kernel
from elmwatch.errors import InputError
from elmwatch.meter.dialects import see_as_2017, see_as_corrected
from elmwatch.meter.features import DIALECTS, feature_frame
from elmwatch.meter.statistics import STATISTICS, add_packet
from elmwatch.meter.table import (
    CAPACITY,
    CONTINUED,
    FLOW_TIMEOUT,
    KEYS,
    SAME,
    FlowTable,
    advance_clock,
    begin_flow,
    extend_flow,
    extend_flow_2017,
    fill_keys,
    find_flow,
    look_ahead,
    new_flow_table,
    next_overwritten,
    relation,
    relation_2017,
    slot_of,
)
from elmwatch.view import SECOND

_BATCH = 8192
_NO_PACKETS = np.empty(0, PACKET)
_STATE = np.dtype(
    [
        ("is_2017", "?"),
        ("cursor", "i8"),  # the first serial number whose row is not final
        ("hurried_below", "i8"),  # flows with a lower serial number are final at any age
        ("ready", "i8"),
        ("ready_since", "i8"),
        ("evicted", "i8"),
    ],
    align=True,
)


class _Rows(NamedTuple):
    flows: np.ndarray  # beside the table's flows, and one more that stays blank
    final: np.ndarray
    state: np.ndarray


class RowMeter:
    """Turns batches of packets into frames of rows in the canonical columns, in fixed memory.

    A frame costs the same for few rows as for many, so final rows wait for others, for up to
    `patience` microseconds of packet time.
    """

    def __init__(
        self, dialect: str = "corrected", capacity: int = CAPACITY, patience: float = SECOND
    ) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"There is no dialect {dialect!r}. Use {' or '.join(DIALECTS)}.")
        self._dialect, self._patience = dialect, patience
        self._table = new_flow_table(capacity)
        flows, final = np.zeros(capacity + 1, STATISTICS), np.empty(_BATCH, STATISTICS)
        self._rows = _Rows(flows, final, np.zeros(1, _STATE))
        self._state = self._rows.state[0]
        self._state["is_2017"], self._state["cursor"] = dialect == "cicids2017", 1

    def add(self, packets: np.ndarray) -> Iterator[pl.DataFrame]:
        # The dialect rewrites packets. As raw bytes they copy ten times faster than by field.
        own = packets.view(f"V{PACKET.itemsize}").copy().view(PACKET)
        return self._run(own, 0, self._patience)

    def tick(self, now: int) -> Iterator[pl.DataFrame]:
        """Let time pass on a quiet link."""
        return self._run(_NO_PACKETS, now, 0)

    def finish(self) -> Iterator[pl.DataFrame]:
        """The rows of all the flows that are left."""
        self._state["hurried_below"] = self._table.state["newest"][0] + 1
        return self._run(_NO_PACKETS, 0, 0)

    def counts(self) -> dict[str, int]:
        flows = int(self._table.state["newest"][0])
        return {"flows": flows, "evicted_flows": int(self._state["evicted"])}

    def _run(self, packets: np.ndarray, now: int, patience: float) -> Iterator[pl.DataFrame]:
        keys, position, done = np.empty(len(packets), KEYS), -1, False
        while not done:
            position, done = _meter(self._table, self._rows, packets, keys, position, now)
            ready = self._state["ready"]
            waited = self._table.state["clock"][0] - self._state["ready_since"]
            if ready == _BATCH or (ready and waited >= patience):
                self._state["ready"] = 0
                yield feature_frame(self._rows.final[:ready], self._dialect)


@kernel
def _meter(
    table: FlowTable, rows: _Rows, packets: np.ndarray, keys: np.ndarray, position: int, until: int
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
        look_ahead(table, keys, index, rows.flows)
        _add(table, rows, packets[index], keys[index])
    if until:
        advance_clock(table, until)
    return len(packets), _finalise(table, rows)


@helper
def _finalise(table: FlowTable, rows: _Rows) -> bool:
    """Set aside the rows that are final or whose slot is needed. False if there is no room."""
    state, now = rows.state[0], table.state[0].clock
    while state.cursor <= table.state[0].newest:
        slot = slot_of(table, state.cursor)
        is_due = now - table.flows[slot].born > FLOW_TIMEOUT or state.cursor < state.hurried_below
        if not is_due and state.cursor > next_overwritten(table):
            break
        if state.ready == len(rows.final):
            return False
        if rows.flows[slot].gaps.count or not state.is_2017:  # which drops flows of one packet
            state.ready_since = state.ready_since if state.ready else now
            rows.final[state.ready] = rows.flows[slot]
            state.ready += 1
        state.evicted += not is_due
        state.cursor += 1
    return True


@helper
def _add(table: FlowTable, rows: _Rows, packet: Record, keys: Record) -> None:
    is_2017, serial = rows.state[0].is_2017, find_flow(table, keys.flow)
    how = relation_2017(table, serial) if is_2017 else relation(table, serial, packet)
    if how == SAME and serial < rows.state[0].cursor:  # its row was set aside to make room
        how = CONTINUED
    if how != SAME:
        serial = _begin(table, rows, packet, keys, serial, how)
    flow, statistics = table.flows[slot_of(table, serial)], rows.flows[slot_of(table, serial)]
    # The Java compares addresses alone, so what a host sends to itself is all forward.
    is_fwd = _is_from_source(packet, statistics) or (is_2017 and how != SAME)
    if how != SAME:
        flow.fin_senders = (1 if is_fwd else 2) if packet.flags & FIN else 0
    elif is_2017:
        extend_flow_2017(flow, packet.flags)
    else:
        extend_flow(table, flow, packet.flags, is_fwd)
    add_packet(statistics, packet, is_fwd, not (is_2017 and packet.flags & FIN))


@helper
def _begin(
    table: FlowTable, rows: _Rows, packet: Record, keys: Record, earlier: int, how: int
) -> int:
    """Start a flow, and decide which of its ends is forward."""
    old = rows.flows[slot_of(table, earlier)]
    was_from_source = _is_from_source(packet, old) and packet.source_port == old.source_port
    was_named_backwards, connection_start = old.named_backwards, old.connection_start
    if how == CONTINUED:
        from_source = was_from_source
    else:
        from_source = rows.state[0].is_2017 or packet.flags & (SYN | ACK) != SYN | ACK
        connection_start = packet.time
    serial = begin_flow(table, keys, packet, earlier, how)
    rows.flows[slot_of(table, serial)] = rows.flows[-1]
    new = rows.flows[slot_of(table, serial)]
    sender = packet.source_high, packet.source_low, packet.source_port
    receiver = packet.target_high, packet.target_low, packet.target_port
    new.source_high, new.source_low, new.source_port = sender if from_source else receiver
    new.target_high, new.target_low, new.target_port = receiver if from_source else sender
    new.protocol, new.connection_start = packet.protocol, connection_start
    new.named_backwards = earlier != 0 and was_named_backwards ^ (from_source != was_from_source)
    return serial


@helper
def _is_from_source(packet: Record, flow: Record) -> bool:
    return (packet.source_low == flow.source_low) & (packet.source_high == flow.source_high)
