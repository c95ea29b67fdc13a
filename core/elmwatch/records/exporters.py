"""What the columns of Zeek, Suricata and Argus say of a flow; and the list of all exporters."""

from typing import Any

from elmwatch.capture.packet import ACK, ICMP, ICMP6, PSH, TCP
from elmwatch.records import codes
from elmwatch.records.cicflowmeters import CICFLOWMETERS
from elmwatch.records.measures import (
    ETHERNET,
    TCP_HEADER,
    TCP_TIMESTAMPS,
    Exporter,
    Measures,
    Row,
    choose,
    estimate_payload,
    header_size,
    known,
)
from elmwatch.view import SECOND


def _zeek(row: Row) -> Measures:
    protocol = choose((row["proto"] == ICMP) & row["ipv6"], ICMP6, row["proto"])
    protocol = known(row["ip_proto"], protocol)
    headers = header_size(row, protocol, TCP_HEADER)

    def payload(end: str) -> Any:
        """Zeek counts TCP payload by sequence numbers, which a stray packet can throw far off."""
        most = row[f"{end}_ip_bytes"] - row[f"{end}_pkts"] * headers
        stated = known(row[f"{end}_bytes"], choose(protocol == TCP, 0, most))
        return choose(stated > most, most, stated)

    duration = known(row["duration"], 0) * SECOND
    packets = row["orig_pkts"], row["resp_pkts"]
    return Measures(protocol, duration, *packets, payload("orig"), payload("resp"), row["history"])


def _suricata(row: Row) -> Measures:
    """Suricata counts whole frames."""
    protocol = row["proto"]
    overhead = ETHERNET + header_size(row, protocol, TCP_HEADER + TCP_TIMESTAMPS)

    def payload(end: str, flags: Any) -> Any:
        size, packets = row[f"bytes_to{end}"], row[f"pkts_to{end}"]
        has_payload = (flags & PSH > 0) | (size > packets * (overhead + 12))
        return estimate_payload(size, packets, overhead, has_payload, protocol == TCP)

    sent, received = payload("server", row["tcp_flags_ts"]), payload("client", row["tcp_flags_tc"])
    packets = row["pkts_toserver"], row["pkts_toclient"]
    duration = row["end_time"] - row["timestamp"]
    return Measures(protocol, duration, *packets, sent, received, row["tcp_flags"])


def _argus(row: Row) -> Measures:
    """UNSW-NB15 counts IP bytes, and gives a state in place of flags."""
    protocol, packets = row["proto"], (row["spkts"], row["dpkts"])
    headers = header_size(row, protocol, TCP_HEADER)

    def payload(size: Any, count: Any) -> Any:
        return estimate_payload(
            size, count, headers, size > count * (headers + 20), protocol == TCP
        )

    sent, received = map(payload, (row["sbytes"], row["dbytes"]), packets)
    flags = row["state"] | (row["dpkts"] > 0) * ACK | (sent + received > 0) * PSH
    return Measures(protocol, row["dur"] * SECOND, *packets, sent, received, flags)


EXPORTERS = {
    **CICFLOWMETERS,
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
