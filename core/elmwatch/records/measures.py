"""What a view needs from any exporter's row, and the arithmetic that their rules share.

A row's values are arrays or plain numbers, so that a batch and a single record share the rules.
NaN stands for a value that the exporter left out.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from elmwatch.capture.packet import TCP

Row: TypeAlias = Mapping[str, Any]

ETHERNET, _IPV4, _IPV6 = 14, 20, 40
TCP_HEADER, TCP_TIMESTAMPS, UDP_HEADER = 20, 12, 8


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


def known(value: Any, otherwise: Any) -> Any:
    return choose(value == value, value, otherwise)


def header_size(row: Row, protocol: Any, tcp_header: Any) -> Any:
    """Bytes of IP and transport header in a packet. ICMP's header is as long as UDP's."""
    return choose(row["ipv6"], _IPV6, _IPV4) + choose(protocol == TCP, tcp_header, UDP_HEADER)


def estimate_payload(size: Any, packets: Any, overhead: Any, has_payload: Any, is_tcp: Any) -> Any:
    """TCP options vary, so what is left after the overhead says little on whether there is any."""
    rest = size - packets * overhead
    return choose(is_tcp, choose(rest > 1, rest, 1) * (has_payload & (packets > 0)), rest)
