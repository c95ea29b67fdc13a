"""The running sums behind a CICFlowMeter row. Times are microseconds since the flow began."""

from typing import Any

import numpy as np

from elmwatch.capture.packet import PSH, RST, URG
from elmwatch.compiled import Record, helper
from elmwatch.meter.table import FLOW_TIMEOUT, LATE
from elmwatch.view import SECOND

_BULK_GAP = _SUBFLOW_GAP = SECOND
_IDLE_GAP = 5 * SECOND
_BULK_PACKETS = 4

# Whole numbers, so that a variance loses nothing to rounding.
SAMPLE = np.dtype(
    [("total", "i8"), ("squares", "i8"), ("count", "u4"), ("least", "u4"), ("most", "u4")]
)
_SIDE = np.dtype(
    [
        ("lengths", SAMPLE),
        ("gaps", SAMPLE),
        ("header_bytes", "i8"),
        ("run_bytes", "i8"),  # a run is this side's latest unbroken series of data packets
        ("bulk_bytes", "i8"),  # a bulk is a run of four or more
        *((name, "i4") for name in ("spoke_at", "data_at", "run_start", "bulk_time")),
        *((name, "u4") for name in ("data_packets", "run_packets", "bulks", "bulk_packets")),
        *((name, "u4") for name in ("psh", "urg", "rst")),
        ("least_header", "u2"),
        ("window", "u2"),  # the first that is not 0
    ]
)
STATISTICS = np.dtype(
    [
        ("fwd", _SIDE),
        ("bwd", _SIDE),
        *((name, "u8") for name in ("source_high", "source_low", "target_high", "target_low")),
        ("start", "i8"),  # this and the next two count from 1970
        ("latest", "i8"),
        ("connection_start", "i8"),  # of the first flow in a chain of continuations
        ("gaps", SAMPLE),  # their total is the flow's duration
        ("active", SAMPLE),
        ("idle", SAMPLE),
        ("active_since", "i4"),
        ("silences", "u4"),
        ("first_length", "u4"),
        ("flag_counts", "u4", (8,)),  # by bit
        *((name, "u2") for name in ("source_port", "target_port")),
        *((name, "u2") for name in ("first_window", "last_bwd_window")),
        *((name, "u1") for name in ("protocol", "first_flags", "icmp_type", "icmp_code")),
        ("first_is_fwd", "?"),
        ("named_backwards", "?"),  # the earliest flow with this key ran the other way
    ],
    align=True,
)


@helper
def set_ends(flow: Record, packet: Record, is_source: bool) -> None:
    sender = packet.source_high, packet.source_low, packet.source_port
    receiver = packet.target_high, packet.target_low, packet.target_port
    flow.source_high, flow.source_low, flow.source_port = sender if is_source else receiver
    flow.target_high, flow.target_low, flow.target_port = receiver if is_source else sender
    flow.protocol = packet.protocol


@helper
def is_from_source(flow: Record, packet: Record) -> bool:
    return (packet.source_low == flow.source_low) & (packet.source_high == flow.source_high)


@helper
def add_packet(flow: Record, packet: Record, is_fwd: bool, may_end_silence: bool) -> None:
    if flow.fwd.lengths.count or flow.bwd.lengths.count:
        _add_gap(flow, packet.time, may_end_silence)
    else:
        flow.start = flow.latest = packet.time
        flow.first_length, flow.first_window = packet.payload, packet.window
        flow.first_flags, flow.first_is_fwd = packet.flags, is_fwd
        flow.icmp_type, flow.icmp_code = packet.icmp_type, packet.icmp_code
    for bit in range(8):
        flow.flag_counts[bit] += packet.flags >> bit & 1
    side, other = (flow.fwd, flow.bwd) if is_fwd else (flow.bwd, flow.fwd)
    if not is_fwd:
        flow.last_bwd_window = packet.window
    _add_to_side(side, packet, flow.gaps.total)
    if packet.payload:
        _add_data(side, other, packet.payload, flow.gaps.total)


@helper
def _observe(sample: Record, value: Any) -> None:
    sample.least = min(sample.least, value) if sample.count else value
    sample.most = max(sample.most, value)
    sample.count += 1
    sample.total += value
    sample.squares += value * value


@helper
def _add_gap(flow: Record, time: int, may_end_silence: bool) -> None:
    """A packet that is out of order counts as simultaneous with the one before it."""
    before = flow.gaps.total
    gap = max(0, min(time - flow.latest, FLOW_TIMEOUT + LATE - before))
    if not 0 < flow.latest - time <= LATE:  # further back than this, the clock was set
        flow.latest = time
    _observe(flow.gaps, gap)
    flow.silences += gap > _SUBFLOW_GAP
    if gap > _IDLE_GAP and may_end_silence:
        _observe(flow.idle, gap)
        if before > flow.active_since:
            _observe(flow.active, before - flow.active_since)
        flow.active_since = before + gap


@helper
def _add_to_side(side: Record, packet: Record, now: int) -> None:
    if side.lengths.count:
        _observe(side.gaps, now - side.spoke_at)
        side.least_header = min(side.least_header, packet.header)
    else:
        side.least_header = packet.header
    _observe(side.lengths, np.int64(packet.payload))
    side.spoke_at = now
    side.header_bytes += packet.header
    side.window = side.window or packet.window
    side.psh += packet.flags & PSH != 0
    side.urg += packet.flags & URG != 0
    side.rst += packet.flags & RST != 0


@helper
def _add_data(side: Record, other: Record, size: int, now: int) -> None:
    if not side.data_packets or other.data_at > side.run_start or now - side.data_at > _BULK_GAP:
        side.run_start, side.run_packets, side.run_bytes = now, 0, 0
    side.run_packets += 1
    side.run_bytes += size
    if side.run_packets == _BULK_PACKETS:
        side.bulks += 1
        side.bulk_packets += _BULK_PACKETS
        side.bulk_bytes += side.run_bytes
        side.bulk_time += now - side.run_start
    elif side.run_packets > _BULK_PACKETS:
        side.bulk_packets += 1
        side.bulk_bytes += size
        side.bulk_time += now - side.data_at
    side.data_packets += 1
    side.data_at = now
