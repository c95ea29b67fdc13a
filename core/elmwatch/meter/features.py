"""From a batch of flows' running sums to each dialect's columns."""

import socket
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.packet import ICMP, ICMP6, TCP, UDP
from elmwatch.tables.columns import HEADERS
from elmwatch.view import SECOND

Columns: TypeAlias = dict[str, Any]

# The Java's counts of retransmissions are wrong, and need memory that grows with a flow.
_NOT_METERED = ("fwd_retransmissions", "bwd_retransmissions", "retransmissions", "label")
DIALECTS = {
    dialect: [name for name in HEADERS[dialect] if name not in _NOT_METERED]
    for dialect in ("corrected", "cicids2017")
}
_SIDES = ("fwd", "bwd")
_FLAGS = ("fin", "syn", "rst", "psh", "ack", "urg", "ece", "cwr")  # by bit
# The 2017 program shuffled the flags: each column, and the flag that it really shows.
_FLAG_SHOWN_IN_2017 = {
    "fin": "rst", "syn": "psh", "rst": "ece", "psh": "syn", "ack": "ack", "urg": "fin",
    "cwr": "urg", "ece": "cwr", "fwd_psh": "psh", "fwd_urg": "urg",
}  # fmt: skip


def feature_frame(flows: np.ndarray, dialect: str) -> pl.DataFrame:
    """Counts and sums are Int64, and means, deviations and rates Float64."""
    columns = _shared(flows)
    columns |= _corrected(flows, columns) if dialect == "corrected" else _published(flows, columns)
    is_backwards = columns.pop("is_named_backwards")
    frame = pl.DataFrame(
        {name: _widened(columns[name]) for name in DIALECTS[dialect] if name in columns}
    )
    source, target = (_addresses(flows, end) for end in ("source", "target"))
    frame = frame.with_columns(pl.col("timestamp").cast(pl.Datetime), src_ip=source, dst_ip=target)
    return frame.with_columns(flow_id=_flow_id(is_backwards)).select(DIALECTS[dialect])


def _shared(flows: np.ndarray) -> Columns:
    duration = flows["gaps"]["total"]
    columns = {
        "src_port": flows["source_port"],
        "dst_port": flows["target_port"],
        "protocol": flows["protocol"],
        "timestamp": flows["start"],
        "flow_duration": duration,
        **_summary("flow_iat", flows["gaps"]),
        **_summary("active", flows["active"]),
        **_summary("idle", flows["idle"]),
    }
    for name in _SIDES:
        side, lengths = flows[name], flows[name]["lengths"]
        columns |= _summary(f"{name}_packet_length", lengths) | _summary(
            f"{name}_iat", side["gaps"]
        )
        columns |= {
            f"{name}_packets": lengths["count"],
            f"{name}_bytes": lengths["total"],
            f"{name}_header_length": side["header_bytes"],
            f"{name}_packets_per_s": _ratio(lengths["count"], duration / SECOND),
            f"{name}_segment_size_avg": columns[f"{name}_packet_length_mean"],
        }
    return columns


def _corrected(flows: np.ndarray, shared: Columns) -> Columns:
    lengths, duration = _all_lengths(flows), shared["flow_duration"]
    is_icmp = np.isin(flows["protocol"], (ICMP, ICMP6))
    earlier_rows = np.maximum(flows["start"] - flows["connection_start"], 0)
    columns = {
        **_summary("packet_length", lengths),
        **{f"{flag}_flags": flows["flag_counts"][:, bit] for bit, flag in enumerate(_FLAGS)},
        "is_named_backwards": flows["named_backwards"],
        "flow_bytes_per_s": _ratio(lengths["total"], duration / SECOND, -1),
        "flow_packets_per_s": _ratio(lengths["count"], duration / SECOND, -1),
        "down_up_ratio": _ratio(shared["bwd_packets"], shared["fwd_packets"]),
        "average_packet_size": lengths["total"] / lengths["count"],
        "fwd_init_window": flows["first_window"] * flows["first_is_fwd"],
        "bwd_init_window": flows["bwd"]["window"],
        "icmp_code": _or_minus_one(flows["icmp_code"], is_icmp),
        "icmp_type": _or_minus_one(flows["icmp_type"], is_icmp),
        "connection_time": (earlier_rows + duration) * np.isin(flows["protocol"], (TCP, UDP)),
    }
    for name in _SIDES:
        side, spoke_first = flows[name], flows["first_is_fwd"] == (name == "fwd")
        columns |= {
            **{f"{name}_{flag}_flags": side[flag] for flag in ("psh", "urg", "rst")},
            f"{name}_bulk_bytes": _ratio(side["bulk_bytes"], side["bulks"]),
            f"{name}_bulk_packets": _ratio(side["bulk_packets"], side["bulks"]),
            f"{name}_bulk_rate": _ratio(side["bulk_bytes"], side["bulk_time"] / SECOND),
            f"subflow_{name}_packets": _ratio(side["lengths"]["count"], flows["silences"]),
            f"subflow_{name}_bytes": _ratio(side["lengths"]["total"], flows["silences"]),
            f"{name}_data_packets": side["data_packets"],
            f"{name}_header_min": side["least_header"] * spoke_first,
        }
    return columns


def _published(flows: np.ndarray, shared: Columns) -> Columns:
    """The 2017 program's columns, faults and all, since models were trained on them."""
    lengths, first = _all_lengths(flows), flows["first_length"].astype(np.int64)
    seconds, is_tcp = shared["flow_duration"] / SECOND, flows["protocol"] == TCP
    with np.errstate(divide="ignore", invalid="ignore"):
        byte_rate, packet_rate = lengths["total"] / seconds, lengths["count"] / seconds
    first_twice = lengths | {
        "count": lengths["count"] + 1,
        "total": lengths["total"] + first,
        "squares": lengths["squares"] + first**2,
    }
    never_set = ["bwd_psh_flags", "bwd_urg_flags"]
    never_set += [f"{side}_bulk_{what}" for side in _SIDES for what in ("bytes", "packets", "rate")]
    has_reply = is_tcp & (shared["bwd_packets"] > 0)
    return {
        **_summary("packet_length", first_twice),
        **dict.fromkeys(never_set, np.zeros(len(flows), np.int64)),
        **{
            f"{column}_flags": flows["first_flags"] >> _FLAGS.index(flag) & 1
            for column, flag in _FLAG_SHOWN_IN_2017.items()
        },
        **{
            f"subflow_{side}_{unit}": shared[f"{side}_{unit}"]
            for side in _SIDES
            for unit in ("packets", "bytes")
        },
        "is_named_backwards": _java_order(flows, "source") > _java_order(flows, "target"),
        "flow_bytes_per_s": byte_rate,
        "flow_packets_per_s": packet_rate,
        "down_up_ratio": shared["bwd_packets"] // shared["fwd_packets"],
        "average_packet_size": first_twice["total"] / lengths["count"],
        "fwd_header_length_copy": shared["fwd_header_length"],
        "fwd_init_window": _or_minus_one(flows["first_window"], is_tcp),
        "bwd_init_window": _or_minus_one(flows["last_bwd_window"], has_reply),
        "fwd_data_packets": flows["fwd"]["data_packets"] - (first > 0),
        "fwd_header_min": flows["fwd"]["least_header"],
    }


def _all_lengths(flows: np.ndarray) -> Columns:
    sides = fwd, bwd = flows["fwd"]["lengths"], flows["bwd"]["lengths"]
    least = (np.where(side["count"], side["least"], np.iinfo(np.uint32).max) for side in sides)
    sums = {name: fwd[name] + bwd[name] for name in ("count", "total", "squares")}
    return sums | {"least": np.minimum(*least), "most": np.maximum(fwd["most"], bwd["most"])}


def _summary(stem: str, sample: Any) -> Columns:
    count, total = np.maximum(sample["count"], 1).astype(np.int64), sample["total"].copy()
    # Squares are first taken about the mean's whole part, where no digits can cancel.
    whole, rest = np.divmod(total, count)
    squares = sample["squares"] - whole * (total + rest) - rest**2 / count
    variance = _ratio(squares, count - 1)
    summary = {"total": total, "mean": total / count, "min": sample["least"], "max": sample["most"]}
    summary |= {"variance": variance, "std": np.sqrt(variance)}
    return {f"{stem}_{name}": values for name, values in summary.items()}


def _ratio(above: np.ndarray, below: np.ndarray, otherwise: float = 0) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), float(otherwise)), where=below > 0)


def _or_minus_one(values: np.ndarray, applies: np.ndarray) -> np.ndarray:
    return np.where(applies, values.astype(np.int64), -1)


def _widened(values: np.ndarray) -> np.ndarray:
    """Always a copy, as the meter reuses the memory of its sums."""
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)


def _packed(flows: np.ndarray, end: str) -> np.ndarray:
    halves = np.stack([flows[f"{end}_high"], flows[f"{end}_low"]], axis=1)
    return halves.astype(">u8").view(np.uint8)


def _java_order(flows: np.ndarray, end: str) -> np.ndarray:
    """Addresses as strings that sort as Java's signed bytes do."""
    return (_packed(flows, end) ^ 0x80).view("S16").ravel()


def _addresses(flows: np.ndarray, end: str) -> pl.Series:
    packed = _packed(flows, end)
    octets = (pl.Series(packed[:, index]) for index in range(12, 16))
    text = pl.select(pl.concat_str(map(pl.lit, octets), separator=".")).to_series()
    is_ipv4 = (flows[f"{end}_high"] == 0) & (flows[f"{end}_low"] >> 32 == IPV4_PREFIX >> 32)
    others = np.flatnonzero(~is_ipv4)
    ipv6 = [socket.inet_ntop(socket.AF_INET6, address) for address in packed[others]]
    return text.scatter(others, ipv6) if ipv6 else text


def _flow_id(is_backwards: np.ndarray) -> pl.Expr:
    ends = ("src_ip", "dst_ip"), ("dst_ip", "src_ip"), ("src_port", "dst_port")
    parts = [
        pl.when(pl.Series(is_backwards)).then(other).otherwise(own)
        for own, other in (*ends, ("dst_port", "src_port"))
    ]
    return pl.concat_str(*parts, "protocol", separator="-")
