"""What each exporter's columns say of a flow: its duration, packets, payload and TCP flags.

A row's values are arrays or plain numbers, so that a batch and a single record share these rules.
NaN stands for a value that the exporter left out.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from elmwatch.capture.packet import ACK, CWR, ECE, FIN, ICMP, ICMP6, PSH, RST, SYN, TCP, UDP, URG
from elmwatch.records import codes
from elmwatch.view import SECOND

Row: TypeAlias = Mapping[str, Any]

_ETHERNET, _IPV4, _IPV6 = 14, 20, 40
_TCP_HEADER, _TCP_TIMESTAMPS, _UDP_HEADER = 20, 12, 8
_PADDING = 6  # that makes a bare TCP segment as long as the shortest Ethernet frame
_JAVA_TIMEOUT = 120 * SECOND


class Measures(NamedTuple):
    protocol: Any
    duration: Any  # microseconds
    sent_packets: Any
    received_packets: Any
    sent_bytes: Any  # transport payload
    received_bytes: Any
    flags: Any


class Exporter(NamedTuple):
    measure: Callable[[Row], Measures]
    counts: tuple[str, ...]  # every row has these, and none is negative
    others: tuple[str, ...]  # every row has these
    optional: tuple[str, ...] = ()
    codes: Mapping[str, Callable[[str], int]] = {}  # how to make a number of each column of text


def choose(condition: Any, if_so: Any, if_not: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_so, if_not)
    return if_so if condition else if_not


def _known(value: Any, otherwise: Any) -> Any:
    return choose(value == value, value, otherwise)


def _headers(row: Row, protocol: Any, tcp_header: Any) -> Any:
    """Bytes of IP and transport header in a packet. ICMP's header is as long as UDP's."""
    return choose(row["ipv6"], _IPV6, _IPV4) + choose(protocol == TCP, tcp_header, _UDP_HEADER)


def _payload(size: Any, packets: Any, overhead: Any, has_payload: Any, is_tcp: Any) -> Any:
    """TCP options vary, so what is left after the overhead says little on whether there is any."""
    rest = size - packets * overhead
    return choose(is_tcp, choose(rest > 1, rest, 1) * (has_payload & (packets > 0)), rest)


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
    by_header = choose(row["fwd_header_min"] == _UDP_HEADER, UDP, TCP)
    protocol = choose(row["protocol"] == 0x0800, by_header, row["protocol"])

    bare = _ETHERNET + _headers(row, protocol, _TCP_HEADER)
    stamped = (protocol == TCP) & (row["packet_length_min"] >= bare + _TCP_TIMESTAMPS)
    overhead, pushed = bare + stamped * _TCP_TIMESTAMPS, row["psh_flags"] > 0
    fwd_pushed = pushed & (_known(row["fwd_psh_flags"], 1) > 0)
    bwd_pushed = pushed & (_known(row["bwd_psh_flags"], 1) > 0)
    # Old releases count no flags by direction. No bare segment has over 24 bytes of options.
    fwd_pushed |= fwd_bytes > fwd_packets * (bare + 24)
    bwd_pushed |= bwd_bytes > bwd_packets * (bare + 24)
    sent = _payload(fwd_bytes, fwd_packets, overhead, fwd_pushed, protocol == TCP)
    received = _payload(bwd_bytes, bwd_packets, overhead, bwd_pushed, protocol == TCP)
    # Recent releases count a flow's first packet twice, which leaves a gap of nothing.
    twice = (row["fwd_iat_min"] == 0) & (fwd_packets > 1)
    sent = sent - (twice & (protocol == UDP)) * sent / (fwd_packets + (fwd_packets == 0))
    flags = _flags(row, _FLAG_COUNTS)
    return Measures(protocol, duration, fwd_packets - twice, bwd_packets, sent, received, flags)


def _zeek(row: Row) -> Measures:
    protocol = choose((row["proto"] == ICMP) & row["ipv6"], ICMP6, row["proto"])
    protocol = _known(row["ip_proto"], protocol)
    headers = _headers(row, protocol, _TCP_HEADER)

    def payload(end: str) -> Any:
        """Zeek counts TCP payload by sequence numbers, which a stray packet can throw far off."""
        most = row[f"{end}_ip_bytes"] - row[f"{end}_pkts"] * headers
        stated = _known(row[f"{end}_bytes"], choose(protocol == TCP, 0, most))
        return choose(stated > most, most, stated)

    duration = _known(row["duration"], 0) * SECOND
    packets = row["orig_pkts"], row["resp_pkts"]
    return Measures(protocol, duration, *packets, payload("orig"), payload("resp"), row["history"])


def _suricata(row: Row) -> Measures:
    """Suricata counts whole frames."""
    protocol = row["proto"]
    overhead = _ETHERNET + _headers(row, protocol, _TCP_HEADER + _TCP_TIMESTAMPS)

    def payload(end: str, flags: Any) -> Any:
        size, packets = row[f"bytes_to{end}"], row[f"pkts_to{end}"]
        has_payload = (flags & PSH > 0) | (size > packets * (overhead + 12))
        return _payload(size, packets, overhead, has_payload, protocol == TCP)

    sent, received = payload("server", row["tcp_flags_ts"]), payload("client", row["tcp_flags_tc"])
    packets = row["pkts_toserver"], row["pkts_toclient"]
    duration = row["end_time"] - row["timestamp"]
    return Measures(protocol, duration, *packets, sent, received, row["tcp_flags"])


def _argus(row: Row) -> Measures:
    """UNSW-NB15 counts IP bytes, and gives a state in place of flags."""
    protocol, packets = row["proto"], (row["spkts"], row["dpkts"])
    headers = _headers(row, protocol, _TCP_HEADER)

    def payload(size: Any, count: Any) -> Any:
        return _payload(size, count, headers, size > count * (headers + 20), protocol == TCP)

    sent, received = map(payload, (row["sbytes"], row["dbytes"]), packets)
    flags = row["state"] | (row["dpkts"] > 0) * ACK | (sent + received > 0) * PSH
    return Measures(protocol, row["dur"] * SECOND, *packets, sent, received, flags)


_CIC_COUNTS = ("protocol", *_TOTALS, *_FLAG_COUNTS)
_JAVA = Exporter(_java, _CIC_COUNTS, ("flow_duration",), ("ece_flags", "cwr_flags"))
_EARLY_JAVA = Exporter(_early_java, _CIC_COUNTS, ("flow_duration", "bwd_init_window"))

EXPORTERS = {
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
    "zeek": Exporter(
        _zeek,
        ("orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes"),
        ("proto",),
        ("duration", "orig_bytes", "resp_bytes", "history", "ip_proto"),
        {"proto": codes.protocol_number, "history": codes.flags_in_history},
    ),
    "suricata": Exporter(
        _suricata,
        ("pkts_toserver", "pkts_toclient", "bytes_toserver", "bytes_toclient"),
        ("proto", "end_time"),
        ("tcp_flags", "tcp_flags_ts", "tcp_flags_tc"),
        {"proto": codes.protocol_number}
        | dict.fromkeys(("tcp_flags", "tcp_flags_ts", "tcp_flags_tc"), codes.flags_in_hexadecimal),
    ),
    "unsw-nb15": Exporter(
        _argus,
        ("spkts", "dpkts", "sbytes", "dbytes"),
        ("dur", "proto", "state"),
        codes={"proto": codes.protocol_number, "state": codes.flags_in_state},
    ),
}
