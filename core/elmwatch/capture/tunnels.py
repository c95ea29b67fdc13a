"""Tunnels over IP. As in `links`, a function gives the next layer's kind and where it starts."""

import numpy as np

from elmwatch.capture.links import ERSPAN_2, ETHERNET, IPV4, IPV6, OTHER
from elmwatch.capture.octets import big16, byte
from elmwatch.capture.packet import UDP
from elmwatch.compiled import Record, helper

_IP_IN_IP, _IPV6_IN_IP, _GRE = 4, 41, 47
_VXLAN_PORT, _LINUX_VXLAN_PORT, _GENEVE_PORT = 4789, 8472, 6081


@helper
def tunnelled_layer(frame: np.ndarray, at: int, packet: Record) -> tuple[int, int]:
    """What the payload at `at` carries, or OTHER if `packet` is no tunnel."""
    if at + 8 > len(frame):
        return OTHER, at
    if packet.protocol == UDP:
        port, flags = packet.target_port, byte(frame, at)
        if (port == _VXLAN_PORT or port == _LINUX_VXLAN_PORT) and flags & 0x08:  # noqa: SIM109
            return ETHERNET, at + 8
        if port == _GENEVE_PORT and flags >> 6 == 0:
            return big16(frame, at + 2), at + 8 + 4 * flags
    elif packet.protocol == _GRE:
        return _after_gre(frame, at)
    elif packet.protocol == _IP_IN_IP:
        return IPV4, at
    elif packet.protocol == _IPV6_IN_IP:
        return IPV6, at
    return OTHER, at


@helper
def _after_gre(frame: np.ndarray, at: int) -> tuple[int, int]:
    flags, kind = big16(frame, at), big16(frame, at + 2)
    checksum, key, sequence, ack = flags >> 15, flags >> 13 & 1, flags >> 12 & 1, flags >> 7 & 1
    if kind == ERSPAN_2 and not sequence:  # ERSPAN's first version has no header of its own
        kind = ETHERNET
    return kind, at + 4 * (1 + checksum + key + sequence + ack)
