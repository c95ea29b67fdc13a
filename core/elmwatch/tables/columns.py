"""Each CICFlowMeter column once: our name, its unit and meaning, and how each meter spells it."""

from collections.abc import Iterator
from typing import NamedTuple


class Column(NamedTuple):
    name: str
    unit: str
    meaning: str  # in the corrected dialect; docs/flows.md has the departures of the others
    current: str  # as today's Java meter and its corrected fork spell it
    published: str = ""  # in the CICIDS2017 files, less the stray spaces; empty if not there
    short: str = ""  # in the CSE-CIC-IDS2018 files and, in snake case, by the Python port


def _shared(name: str, unit: str, meaning: str, spelling: str) -> Column:
    return Column(name, unit, meaning, spelling, spelling, spelling)


_STATISTICS = {
    "total": "sum of the",
    "mean": "mean of the",
    "std": "standard deviation of the",
    "variance": "variance of the",
    "max": "largest of the",
    "min": "smallest of the",
}


def _statistics(
    stem: str, unit: str, subject: str, order: str, spelling: str, short: str = ""
) -> Iterator[Column]:
    for statistic in order.split():
        word = statistic.title()
        yield Column(
            f"{stem}_{statistic}",
            f"{unit}²" if statistic == "variance" else unit,
            f"{_STATISTICS[statistic]} {subject}",
            f"{spelling} {word}",
            f"{spelling} {word}",
            f"{short or spelling} {word.replace('Total', 'Tot').replace('Variance', 'Var')}",
        )


def _each_way(*column: str) -> Iterator[Column]:
    """Both directions of a column, in whose texts {d}, {D} and {way} stand for the direction."""
    for d, way in (("fwd", "forward"), ("bwd", "backward")):
        yield Column(*(text.format(d=d, D=d.title(), way=way) for text in column))


def _flag_count(flag: str) -> Column:
    name, meaning, spelling = f"{flag.lower()}_flags", f"packets with {flag}", f"{flag} Flag Count"
    if flag == "CWR":
        return Column(name, "packets", meaning, spelling, "CWE Flag Count", "CWE Flag Count")
    return Column(name, "packets", meaning, spelling, spelling, f"{flag} Flag Cnt")


def _bulk(d: str, way: str) -> Iterator[Column]:
    D, bulk = d.title(), f"a {way} run of four or more data packets"
    # fmt: off
    yield Column(f"{d}_bulk_bytes", "bytes", f"mean payload of {bulk}",
                 f"{D} Bytes/Bulk Avg", f"{D} Avg Bytes/Bulk", f"{D} Byts/b Avg")
    yield Column(f"{d}_bulk_packets", "packets", f"mean length of {bulk}",
                 f"{D} Packet/Bulk Avg", f"{D} Avg Packets/Bulk", f"{D} Pkts/b Avg")
    yield Column(f"{d}_bulk_rate", "bytes/s", f"payload rate within {bulk}",
                 f"{D} Bulk Rate Avg", f"{D} Avg Bulk Rate", f"{D} Blk Rate Avg")
    # fmt: on


def _subflow(d: str, way: str) -> Iterator[Column]:
    for unit, short in (("packets", "Pkts"), ("bytes", "Byts")):
        stem, meaning = f"Subflow {d.title()}", f"{way} {unit} for each silence of over 1 s"
        spelling = f"{stem} {unit.title()}"
        yield Column(f"subflow_{d}_{unit}", unit, meaning, spelling, spelling, f"{stem} {short}")


# In the corrected meter's order, which every other Java build follows.
# fmt: off
_COLUMNS = (
    _shared("flow_id", "", "addresses, ports and protocol, joined by hyphens", "Flow ID"),
    Column("src_ip", "", "address of the forward end", "Src IP", "Source IP", "Src IP"),
    Column("src_port", "", "port of the forward end", "Src Port", "Source Port", "Src Port"),
    Column("dst_ip", "", "address of the other end", "Dst IP", "Destination IP", "Dst IP"),
    Column("dst_port", "", "port of the other end", "Dst Port", "Destination Port", "Dst Port"),
    _shared("protocol", "", "IP protocol number", "Protocol"),
    _shared("timestamp", "", "time of the first packet", "Timestamp"),
    _shared("flow_duration", "µs", "time from the first packet to the last", "Flow Duration"),
    Column("fwd_packets", "packets", "forward packets",
           "Total Fwd Packet", "Total Fwd Packets", "Tot Fwd Pkts"),
    Column("bwd_packets", "packets", "backward packets",
           "Total Bwd packets", "Total Backward Packets", "Tot Bwd Pkts"),
    *_each_way("{d}_bytes", "bytes", "{way} transport payload",
               "Total Length of {D} Packet", "Total Length of {D} Packets", "TotLen {D} Pkts"),
    *_statistics("fwd_packet_length", "bytes", "forward payloads", "max min mean std",
                 "Fwd Packet Length", "Fwd Pkt Len"),
    *_statistics("bwd_packet_length", "bytes", "backward payloads", "max min mean std",
                 "Bwd Packet Length", "Bwd Pkt Len"),
    Column("flow_bytes_per_s", "bytes/s", "payload rate, both ways",
           "Flow Bytes/s", "Flow Bytes/s", "Flow Byts/s"),
    Column("flow_packets_per_s", "packets/s", "packet rate, both ways",
           "Flow Packets/s", "Flow Packets/s", "Flow Pkts/s"),
    *_statistics("flow_iat", "µs", "gaps between packets", "mean std max min", "Flow IAT"),
    *_statistics("fwd_iat", "µs", "forward gaps", "total mean std max min", "Fwd IAT"),
    *_statistics("bwd_iat", "µs", "backward gaps", "total mean std max min", "Bwd IAT"),
    *_each_way("{d}_psh_flags", "packets", "{way} packets with PSH", *["{D} PSH Flags"] * 3),
    *_each_way("{d}_urg_flags", "packets", "{way} packets with URG", *["{D} URG Flags"] * 3),
    *_each_way("{d}_rst_flags", "packets", "{way} packets with RST", "{D} RST Flags"),
    *_each_way("{d}_header_length", "bytes", "sum of the {way} transport headers",
               "{D} Header Length", "{D} Header Length", "{D} Header Len"),
    *_each_way("{d}_packets_per_s", "packets/s", "{way} packet rate",
               "{D} Packets/s", "{D} Packets/s", "{D} Pkts/s"),
    Column("packet_length_min", "bytes", "smallest of the payloads",
           "Packet Length Min", "Min Packet Length", "Pkt Len Min"),
    Column("packet_length_max", "bytes", "largest of the payloads",
           "Packet Length Max", "Max Packet Length", "Pkt Len Max"),
    *_statistics("packet_length", "bytes", "payloads", "mean std variance",
                 "Packet Length", "Pkt Len"),
    *map(_flag_count, ("FIN", "SYN", "RST", "PSH", "ACK", "URG", "CWR", "ECE")),
    _shared("down_up_ratio", "", "backward packets for each forward packet", "Down/Up Ratio"),
    Column("average_packet_size", "bytes", "payload for each packet",
           "Average Packet Size", "Average Packet Size", "Pkt Size Avg"),
    *_each_way("{d}_segment_size_avg", "bytes", "payload for each {way} packet",
               "{D} Segment Size Avg", "Avg {D} Segment Size", "{D} Seg Size Avg"),
    Column("fwd_header_length_copy", "bytes", "the forward header length again",
           "", "Fwd Header Length"),
    *_bulk("fwd", "forward"),
    *_bulk("bwd", "backward"),
    *_subflow("fwd", "forward"),
    *_subflow("bwd", "backward"),
    Column("fwd_init_window", "bytes", "first forward TCP window",
           "FWD Init Win Bytes", "Init_Win_bytes_forward", "Init Fwd Win Byts"),
    Column("bwd_init_window", "bytes", "first backward TCP window",
           "Bwd Init Win Bytes", "Init_Win_bytes_backward", "Init Bwd Win Byts"),
    Column("fwd_data_packets", "packets", "forward packets with a payload",
           "Fwd Act Data Pkts", "act_data_pkt_fwd", "Fwd Act Data Pkts"),
    Column("bwd_data_packets", "packets", "backward packets with a payload", "Bwd Act Data Pkts"),
    Column("fwd_header_min", "bytes", "smallest forward transport header",
           "Fwd Seg Size Min", "min_seg_size_forward", "Fwd Seg Size Min"),
    Column("bwd_header_min", "bytes", "smallest backward transport header", "Bwd Seg Size Min"),
    *_statistics("active", "µs", "busy spells before a silence", "mean std max min", "Active"),
    *_statistics("idle", "µs", "silences of over 5 s", "mean std max min", "Idle"),
    Column("icmp_code", "", "ICMP code of the first packet, or -1", "ICMP Code"),
    Column("icmp_type", "", "ICMP type of the first packet, or -1", "ICMP Type"),
    *_each_way("{d}_retransmissions", "packets", "{way} TCP segments seen before",
               "{D} TCP Retrans. Count"),
    Column("retransmissions", "packets", "TCP segments seen before", "Total TCP Retrans. Count"),
    Column("connection_time", "µs", "time since the connection began, over all of its rows",
           "Total Connection Flow Time"),
    _shared("label", "", "the kind of traffic", "Label"),
)

# The published header puts a space before every name but these.
_UNSPACED = {
    "flow_id", "fwd_bytes", "bwd_packet_length_max", "flow_bytes_per_s", "fwd_iat_total",
    "bwd_iat_total", "fwd_psh_flags", "fwd_packets_per_s", "fin_flags", "fwd_bulk_bytes",
    "bwd_bulk_rate", "subflow_fwd_packets", "fwd_init_window", "active_mean", "idle_mean",
}
# fmt: on

COLUMNS = {column.name: column for column in _COLUMNS}

# Our name -> the exact header cell, in the order written. The 2017 header repeats one cell.
HEADERS = {
    "corrected": {c.name: c.current for c in _COLUMNS if c.current},
    "cicids2017": {
        c.name: c.published if c.name in _UNSPACED else f" {c.published}"
        for c in _COLUMNS
        if c.published
    },
}
