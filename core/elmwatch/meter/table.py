"""The flow table: which flow a packet belongs to, by CICFlowMeter's rules.

Flows take serial numbers and lie in a ring in order of birth. So there are no timers: a reader
finds the flows of a given age by moving a cursor along the ring, and keeps its own statistics in
an array beside it. A flow stays until the ring comes round, which lets a late packet continue it.
The reader must be done with a flow by then.
"""

from typing import Any, NamedTuple

import numpy as np

from elmwatch.capture.packet import ACK, FIN, ICMP, ICMP6, RST, SYN, TCP, UDP
from elmwatch.compiled import Record, helper
from elmwatch.hashing import SEEDS, address_key, bucket_of, joined_key, prefetch
from elmwatch.view import SECOND

CAPACITY = 1 << 19
FLOW_TIMEOUT = 120 * SECOND

OPEN, ONE_FIN, TWO_FINS, CLOSED = range(4)  # how far a TCP flow has got in closing
SAME, FRESH, CONTINUED = range(3)  # how a packet stands to the latest flow with its key

FLOW = np.dtype(
    [
        ("key", "u8"),
        ("older", "i8"),  # the next serial number in this bucket's chain
        ("opener", "u8"),  # key of the end that sent first; a continuation inherits it
        ("born", "i8"),  # first packet, on the table's clock
        ("last", "i8"),  # latest packet, on the table's clock
        ("closing", "u1"),
        ("fin_senders", "u1"),  # bit 0: the opener has sent a FIN; bit 1: the other end has
        ("icmp_type", "u1"),
        ("icmp_code", "u1"),
    ],
    align=True,
)
KEYS = np.dtype([("flow", "u8"), ("sender", "u8")])
_STATE = np.dtype([("newest", "i8"), ("clock", "i8"), ("offset", "i8"), ("lagging", "i8")])

# Packets may come a little out of order. So many in a row, this late, mean the clock was set back.
LATE, _LATE_IN_A_ROW = 5 * SECOND, 32


class FlowTable(NamedTuple):
    buckets: np.ndarray  # the newest serial number of each chain; serial numbers start at 1
    flows: np.ndarray
    state: np.ndarray
    seeds: np.ndarray


def new_flow_table(capacity: int = CAPACITY) -> FlowTable:
    """`capacity` is a power of two."""
    buckets = np.zeros(2 * capacity, np.int64)
    return FlowTable(buckets, np.zeros(capacity, FLOW), np.zeros(1, _STATE), SEEDS)


@helper
def slot_of(table: FlowTable, serial: int) -> Any:
    return np.uint64(serial & (len(table.flows) - 1))


@helper
def next_overwritten(table: FlowTable) -> int:
    """The serial number whose slot the next flow takes; below 1 until the ring has filled."""
    return table.state[0].newest + 1 - len(table.flows)


@helper
def advance_clock(table: FlowTable, time: int) -> int:
    """The table's clock, which follows packet time but never runs backwards."""
    state = table.state[0]
    behind = state.clock - (time + state.offset)
    state.lagging = state.lagging + 1 if behind > LATE else 0
    if state.lagging == _LATE_IN_A_ROW:
        state.offset += behind
    state.clock = max(state.clock, time + state.offset)
    return state.clock


@helper
def fill_keys(table: FlowTable, packets: np.ndarray, keys: np.ndarray) -> None:
    """Both directions of a conversation get the same flow key."""
    seeds = table.seeds
    for index in range(len(packets)):
        packet = packets[index]
        source = address_key(packet.source_high, packet.source_low, seeds)
        target = address_key(packet.target_high, packet.target_low, seeds)
        sender = joined_key(source, packet.source_port, seeds)
        receiver = joined_key(target, packet.target_port, seeds)
        keys[index].flow = joined_key(sender + receiver, packet.protocol, seeds)
        keys[index].sender = sender


@helper
def look_ahead(table: FlowTable, keys: np.ndarray, index: int, beside: np.ndarray) -> None:
    """Fetch the bucket, and then the flow and its statistics, of packets that are about to come.

    `beside` is a ring of a power of two of records, and one spare.
    """
    if index + 16 < len(keys):
        prefetch(table.buckets, bucket_of(keys[index + 16].flow, table.buckets))
        serial = table.buckets[bucket_of(keys[index + 8].flow, table.buckets)]
        prefetch(table.flows, slot_of(table, serial))
        prefetch(beside, serial & (len(beside) - 2))


@helper
def find_flow(table: FlowTable, key: Any) -> int:
    """The serial number of the latest flow with this key, or 0."""
    oldest = max(1, next_overwritten(table))
    serial = table.buckets[bucket_of(key, table.buckets)]
    while serial >= oldest:
        flow = table.flows[slot_of(table, serial)]
        if flow.key == key:
            return serial
        serial = flow.older
    return 0


@helper
def relation(table: FlowTable, serial: int, packet: Record) -> int:
    """Whether the packet joins flow `serial` (0 for none), continues it or starts afresh."""
    flow, now = table.flows[slot_of(table, serial)], table.state[0].clock
    if not serial or (flow.closing == CLOSED and packet.flags & SYN):
        return FRESH
    if now - flow.born > FLOW_TIMEOUT:
        lately = packet.protocol == UDP and now - flow.last <= FLOW_TIMEOUT
        return CONTINUED if packet.protocol == TCP or lately else FRESH
    if packet.protocol == ICMP or packet.protocol == ICMP6:  # noqa: SIM102
        if packet.icmp_type != flow.icmp_type and packet.icmp_code != flow.icmp_code:
            return FRESH
    return SAME


@helper
def begin_flow(table: FlowTable, keys: Record, packet: Record, earlier: int, how: int) -> int:
    """Start a flow with this packet, in place of flow `earlier` (0 for none); its serial number."""
    state, bucket = table.state[0], bucket_of(keys.flow, table.buckets)
    replaced = table.flows[slot_of(table, earlier)]
    opener = replaced.opener if how == CONTINUED else keys.sender
    # A key that recurs must not lengthen its chain.
    older = (
        replaced.older if earlier and table.buckets[bucket] == earlier else table.buckets[bucket]
    )
    state.newest += 1
    flow = table.flows[slot_of(table, state.newest)]
    flow.key, flow.older, flow.opener = keys.flow, older, opener
    flow.born = flow.last = state.clock
    flow.closing = OPEN
    flow.fin_senders = (1 if keys.sender == opener else 2) if packet.flags & FIN else 0
    flow.icmp_type, flow.icmp_code = packet.icmp_type, packet.icmp_code
    table.buckets[bucket] = state.newest
    return state.newest


@helper
def extend_flow(table: FlowTable, flow: Record, flags: int, from_opener: bool) -> None:
    """Add a packet other than the first. A closed flow still takes late packets."""
    flow.last = table.state[0].clock
    if flags & FIN:
        flow.fin_senders |= 1 if from_opener else 2
        if flow.closing == OPEN:
            flow.closing = ONE_FIN
        elif flow.closing == ONE_FIN and flow.fin_senders == 3:
            flow.closing = TWO_FINS
    elif flags & RST or (flow.closing == TWO_FINS and flags & ACK):
        flow.closing = CLOSED


@helper
def relation_2017(table: FlowTable, serial: int) -> int:
    """As `relation`, by the rules that cut the published CICIDS2017 rows."""
    flow = table.flows[slot_of(table, serial)]
    if not serial or flow.closing == CLOSED:
        return FRESH
    return CONTINUED if table.state[0].clock - flow.born > FLOW_TIMEOUT else SAME


@helper
def extend_flow_2017(flow: Record, flags: int) -> None:
    """The first FIN ends a flow, so the rest of the closing handshake becomes another."""
    if flags & FIN:
        flow.closing = CLOSED
