"""What the columns of each CICFlowMeter say of a flow."""

from collections.abc import Mapping
from typing import Any

from elmwatch.capture.packet import ACK, CWR, ECE, FIN, PSH, RST, SYN, TCP, UDP, URG
from elmwatch.records.measures import (
    ETHERNET,
    TCP_HEADER,
    TCP_TIMESTAMPS,
    UDP_HEADER,
    Exporter,
    Measures,
    Row,
    choose,
    estimate_payload,
    header_size,
    known,
)
from elmwatch.view import SECOND

_PADDING = 6  # that makes a bare TCP segment as long as the shortest Ethernet frame
_JAVA_TIMEOUT = 120 * SECOND

_FLAG_COUNTS = {
    "fin_flags": FIN,
    "syn_flags": SYN,
    "rst_flags": RST,
    "psh_flags": PSH,
    "ack_flags": ACK,
    "urg_flags": URG,
}
# In 2017 and 2018 these columns held the flags of the first packet, under each other's names.
_SCRAMBLED_FLAGS = {
    "fin_flags": RST,
    "syn_flags": PSH,
    "rst_flags": ECE,
    "psh_flags": SYN,
    "ack_flags": ACK,
    "urg_flags": FIN,
}
_TOTALS = ("fwd_packets", "bwd_packets", "fwd_bytes", "bwd_bytes")


def _flags(row: Row, meanings: Mapping[str, int]) -> Any:
    return sum((row[column] > 0) * flag for column, flag in meanings.items())


def _java(row: Row) -> Measures:
    flags = _flags(row, _FLAG_COUNTS) | _flags(row, {"ece_flags": ECE, "cwr_flags": CWR})
    packets, payloads = (
        (row["fwd_packets"], row["bwd_packets"]),
        (row["fwd_bytes"], row["bwd_bytes"]),
    )
    return Measures(row["protocol"], row["flow_duration"], *packets, *payloads, flags)


def _early_java(row: Row) -> Measures:
    """The flags after the first packet are inferred. These builds end a flow at its first FIN."""
    fwd_packets, bwd_packets, fwd_bytes, bwd_bytes = (row[name] for name in _TOTALS)
    is_tcp, duration = row["protocol"] == TCP, row["flow_duration"]
    sent = choose(is_tcp & (fwd_bytes <= _PADDING * fwd_packets), 0, fwd_bytes)
    received = choose(is_tcp & (bwd_bytes <= _PADDING * bwd_packets), 0, bwd_bytes)
    answered, last_window = bwd_packets > 0, row["bwd_init_window"]
    closed = (last_window > 0) & (fwd_packets > 2) & (duration < 0.9 * _JAVA_TIMEOUT)
    flags = _flags(row, _SCRAMBLED_FLAGS) | answered * ACK | (sent + received > 0) * PSH
    flags = flags | (answered & (last_window == 0)) * RST | closed * FIN
    return Measures(row["protocol"], duration, fwd_packets, bwd_packets, sent, received, flags)


def _python(row: Row) -> Measures:
    """The port counts whole frames, and meters TCP and UDP alone."""
    fwd_packets, bwd_packets, fwd_bytes, bwd_bytes = (row[name] for name in _TOTALS)
    # Old releases write microseconds, which the rate gives away, and the frame's type as protocol.
    units = row["flow_duration"] * row["flow_packets_per_s"]
    in_microseconds = abs(units / SECOND - fwd_packets - bwd_packets) < 0.5
    duration = row["flow_duration"] * choose(in_microseconds, 1, SECOND)
    by_header = choose(row["fwd_header_min"] == UDP_HEADER, UDP, TCP)
    protocol = choose(row["protocol"] == 0x0800, by_header, row["protocol"])

    bare = ETHERNET + header_size(row, protocol, TCP_HEADER)
    stamped = (protocol == TCP) & (row["packet_length_min"] >= bare + TCP_TIMESTAMPS)
    overhead, pushed = bare + stamped * TCP_TIMESTAMPS, row["psh_flags"] > 0
    fwd_pushed = pushed & (known(row["fwd_psh_flags"], 1) > 0)
    bwd_pushed = pushed & (known(row["bwd_psh_flags"], 1) > 0)
    # Old releases count no flags by direction. No bare segment has over 24 bytes of options.
    fwd_pushed |= fwd_bytes > fwd_packets * (bare + 24)
    bwd_pushed |= bwd_bytes > bwd_packets * (bare + 24)
    sent = estimate_payload(fwd_bytes, fwd_packets, overhead, fwd_pushed, protocol == TCP)
    received = estimate_payload(bwd_bytes, bwd_packets, overhead, bwd_pushed, protocol == TCP)
    # Recent releases count a flow's first packet twice, which leaves a gap of nothing.
    twice = (row["fwd_iat_min"] == 0) & (fwd_packets > 1)
    sent = sent - (twice & (protocol == UDP)) * sent / (fwd_packets + (fwd_packets == 0))
    flags = _flags(row, _FLAG_COUNTS)
    return Measures(protocol, duration, fwd_packets - twice, bwd_packets, sent, received, flags)


_CIC_COUNTS = ("protocol", *_TOTALS, *_FLAG_COUNTS)
_JAVA = Exporter(_java, _CIC_COUNTS, ("flow_duration",), ("ece_flags", "cwr_flags"))
_EARLY_JAVA = Exporter(_early_java, _CIC_COUNTS, ("flow_duration", "bwd_init_window"))

CICFLOWMETERS = {
    "cicflowmeter": _JAVA,
    "corrected": _JAVA,
    "cicids2017": _EARLY_JAVA,
    "cicids2018": _EARLY_JAVA,
    "python-cicflowmeter": Exporter(
        _python,
        _CIC_COUNTS,
        ("flow_duration",),
        (
            "flow_packets_per_s",
            "fwd_header_min",
            "fwd_iat_min",
            "packet_length_min",
            "fwd_psh_flags",
            "bwd_psh_flags",
        ),
    ),
}
