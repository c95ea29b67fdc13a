"""The fields of a view from an exporter's row, whose values are arrays or plain numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np

from elmwatch.capture.packet import TCP, UDP
from elmwatch.errors import InputError
from elmwatch.records.exporters import EXPORTERS
from elmwatch.records.measures import Exporter, Row, choose
from elmwatch.tables.dialects import Dialect
from elmwatch.tables.faults import BadCell
from elmwatch.tables.header import Header

ADDRESSES = ("src_ip", "dst_ip")
PLACE_AND_TIME = (*ADDRESSES, "timestamp")
PORTS = ("src_port", "dst_port")

_LARGEST = 2.0**53
_MOST_PACKETS = 2**32 - 1
_OPPOSITES = [(f"client_{part}", f"server_{part}") for part in ("high", "low", "port")]
_OPPOSITES += [(f"sent_{count}", f"received_{count}") for count in ("packets", "bytes")]


def is_flow_log(dialect: Dialect, columns: Collection[str]) -> bool:
    """Whether rows carry the addresses and times that host context needs."""
    return dialect.name in EXPORTERS and all(name in columns for name in PLACE_AND_TIME)


def require_flow_log(header: Header, table: str) -> None:
    if header.dialect.name not in EXPORTERS:
        fault = "is not a flow log of Zeek, Suricata or CICFlowMeter"
    elif lacking := header.lacking(PLACE_AND_TIME):
        fault = f"is missing {lacking}"
    else:
        return
    raise InputError(
        f"{table} {fault}, and incidents need addresses and times. "
        "For a verdict on each row, use: elmwatch predict."
    )


def view_columns(dialect: Dialect, present: Collection[str]) -> list[str]:
    """The columns to read for views. All but the optional ones are listed even if not present."""
    exporter = EXPORTERS[dialect.name]
    optional = (name for name in exporter.optional if name in present or name in dialect.omitted)
    return [*PLACE_AND_TIME, *PORTS, *exporter.counts, *exporter.others, *optional]


def view_fields(row: Row, exporter: Exporter) -> dict[str, Any]:
    """All but the addresses. Times in the row are microseconds, and `ipv6` tells the version."""
    for name in exporter.counts:
        _check(row[name], name, 0, _LARGEST, "is not a count")
    for name in ("timestamp", *exporter.others):
        _check(row[name], name, -_LARGEST, _LARGEST, "cannot stand here")
    flow = exporter.measure(row)
    _check(flow.protocol, "protocol", 0, 255, "is not an IP protocol number")
    # For ICMP, exporters put a type or an identifier where a port would be.
    has_ports = (flow.protocol == TCP) | (flow.protocol == UDP)
    ports = [choose(has_ports, row[name], 0) for name in PORTS]
    for name, port in zip(PORTS, ports, strict=True):
        _check(port, name, 0, 65535, "is not a port")
    return {
        "start": row["timestamp"],
        # CICFlowMeter writes a negative duration when packets come out of order.
        "duration": _held(flow.duration + 0.5, _LARGEST),
        "sent_bytes": _held(flow.sent_bytes, _LARGEST),
        "received_bytes": _held(flow.received_bytes, _LARGEST),
        "sent_packets": _held(flow.sent_packets, _MOST_PACKETS),
        "received_packets": _held(flow.received_packets, _MOST_PACKETS),
        "client_port": ports[0],
        "server_port": ports[1],
        "protocol": flow.protocol,
        "flags": flow.flags * (flow.protocol == TCP),
    }


def start_at_sender(views: np.ndarray) -> None:
    """Turns round, in place, each flow in which only the server sent anything.

    Exporters take the receiver of a lone SYN-ACK for the client, which would put the blame for a
    reflected flood on its victim.
    """
    rows = np.flatnonzero((views["sent_packets"] == 0) & (views["received_packets"] > 0))
    for one, other in _OPPOSITES:
        views[one][rows], views[other][rows] = views[other][rows], views[one][rows]


def _held(value: Any, most: float) -> Any:
    if isinstance(value, np.ndarray):
        return value.clip(0, most)
    return 0 if value < 0 else most if value > most else value


def _check(values: Any, column: str, least: float, most: float, problem: str) -> None:
    fits = (values >= least) & (values <= most)
    if fits is not True and not np.all(fits):
        index = int(np.argmin(fits))
        value = np.ravel(values)[index].item()
        raise BadCell(index, column, None if np.isnan(value) else value, f"{problem}. Correct it")
