"""One frame to one PACKET. Every read follows a check against the frame's captured length."""

import numpy as np

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.counts import IGNORED, MALFORMED, PROCESSED
from elmwatch.capture.links import CUT_SHORT, IPV4, IPV6, OTHER, first_layer, next_layer
from elmwatch.capture.octets import big16, big32, big64, byte
from elmwatch.capture.packet import ICMP, ICMP6, SCTP, TCP, UDP
from elmwatch.capture.tunnels import tunnelled_layer
from elmwatch.compiled import Record, helper

LARGEST_FRAME = 1 << 20  # the largest offloaded segments are half this
_MOST_LAYERS = 24
_HOP_BY_HOP, _ROUTING, _FRAGMENT, _AUTHENTICATION, _DESTINATION = 0, 43, 44, 51, 60
_UNREACHABLE, _PARAMETER_PROBLEM = 3, 12
_BAD = (0, -1, -1)


@helper
def decode(
    data: np.ndarray, start: int, captured: int, wire_length: int, link: int, packet: Record
) -> int:
    """Fill all of `packet` but its time from the innermost sound IP packet of the frame.

    A tunnel whose content cannot be read counts as its outer packet, so that rubbish sent to a
    tunnel's port is still seen. Gives PROCESSED, IGNORED or MALFORMED.
    """
    frame = data[start : start + captured]
    outcome = IGNORED
    kind, at = first_layer(frame, link)
    for _ in range(_MOST_LAYERS):
        if kind == IPV4 or kind == IPV6:  # noqa: SIM109
            at = _read_ip(frame, kind, at, wire_length, packet)
            if at < 0:
                break
            packet.tunnelled, outcome = outcome == PROCESSED, PROCESSED
            if packet.protocol == TCP:
                break
            kind, at = tunnelled_layer(frame, at, packet)
        elif kind == CUT_SHORT:
            break
        else:
            kind, at = next_layer(frame, kind, at)
        if kind == OTHER:
            return outcome
    return PROCESSED if outcome == PROCESSED else MALFORMED


@helper
def _read_ip(frame: np.ndarray, kind: int, at: int, wire_length: int, packet: Record) -> int:
    """Gives where the payload starts, or -1 with `packet` untouched."""
    protocol, transport, end = _ipv4(frame, at) if kind == IPV4 else _ipv6(frame, at)
    if transport < 0:
        return -1
    if end == 0:  # segmentation offload leaves the length for the network card to fill in
        end = max(min(wire_length, LARGEST_FRAME), len(frame))
    header = _transport_size(frame, protocol, transport)
    if header < 0 or transport + header > end:
        return -1
    if kind == IPV4:
        packet.source_high = packet.target_high = 0
        packet.source_low = IPV4_PREFIX | big32(frame, at + 12)
        packet.target_low = IPV4_PREFIX | big32(frame, at + 16)
    else:
        packet.source_high, packet.source_low = big64(frame, at + 8), big64(frame, at + 16)
        packet.target_high, packet.target_low = big64(frame, at + 24), big64(frame, at + 32)
    packet.protocol = protocol
    packet.header = header
    packet.payload = end - transport - header
    _read_transport(frame, protocol, transport, packet)
    return transport + header


@helper
def _ipv4(frame: np.ndarray, at: int) -> tuple[int, int, int]:
    """The protocol, where its header starts (-1 if bad) and where the packet ends (0 if unsaid)."""
    if at + 20 > len(frame) or not 0x45 <= byte(frame, at) <= 0x4F:
        return _BAD
    length = big16(frame, at + 2)
    is_later_fragment = big16(frame, at + 6) & 0x1FFF
    protocol = 0 if is_later_fragment else byte(frame, at + 9)
    return protocol, at + 4 * (byte(frame, at) & 15), at + length if length else 0


@helper
def _ipv6(frame: np.ndarray, at: int) -> tuple[int, int, int]:
    """As `_ipv4`, stepping over the extension headers."""
    if at + 40 > len(frame) or byte(frame, at) >> 4 != 6:
        return _BAD
    length, protocol = big16(frame, at + 4), byte(frame, at + 6)
    at += 40
    end = at + length if length else 0
    while protocol in (_HOP_BY_HOP, _ROUTING, _FRAGMENT, _AUTHENTICATION, _DESTINATION):
        if at + 8 > len(frame):
            return _BAD
        size = 8
        if protocol == _AUTHENTICATION:
            size += 4 * byte(frame, at + 1)
        elif protocol != _FRAGMENT:
            size += 8 * byte(frame, at + 1)
        elif big16(frame, at + 2) >> 3:  # not the first fragment
            return 0, at + size, end
        protocol = byte(frame, at)
        at += size
    return protocol, at, end


@helper
def _transport_size(frame: np.ndarray, protocol: int, at: int) -> int:
    """The header's size, or -1 if it is unsound or the fields that we keep were not captured."""
    captured = len(frame) - at
    if protocol == TCP:
        size = 4 * (byte(frame, at + 12) >> 4) if captured >= 16 else 0
        return size if size >= 20 else -1
    if protocol == UDP:
        return 8 if captured >= 4 else -1
    if protocol == SCTP:
        return 12 if captured >= 4 else -1
    if protocol in (ICMP, ICMP6):
        return 8 if captured >= 2 else -1
    return 0


@helper
def _read_transport(frame: np.ndarray, protocol: int, at: int, packet: Record) -> None:
    packet.icmp_type = packet.icmp_code = 0
    if protocol == TCP:
        packet.source_port, packet.target_port = big16(frame, at), big16(frame, at + 2)
        packet.sequence, packet.acknowledged = big32(frame, at + 4), big32(frame, at + 8)
        packet.flags, packet.window = byte(frame, at + 13), big16(frame, at + 14)
        return
    packet.source_port = packet.target_port = packet.window = packet.flags = 0
    packet.sequence = packet.acknowledged = 0
    if protocol in (UDP, SCTP):
        packet.source_port, packet.target_port = big16(frame, at), big16(frame, at + 2)
    elif protocol in (ICMP, ICMP6):
        packet.icmp_type, packet.icmp_code = byte(frame, at), byte(frame, at + 1)
        if protocol == ICMP and packet.icmp_type in (_UNREACHABLE, _PARAMETER_PROBLEM):
            _read_quotation(frame, at + 8, packet)


@helper
def _read_quotation(frame: np.ndarray, at: int, packet: Record) -> None:
    """The 2017 dialect takes an ICMP error for the packet that it quotes."""
    protocol, transport, end = _ipv4(frame, at)
    if protocol not in (TCP, UDP) or transport + 4 > len(frame):
        return
    header = _transport_size(frame, protocol, transport)
    header = 20 if header < 0 else header  # a router need quote only 8 bytes of it
    payload = max(0, min(end, at + packet.payload) - transport - header)
    packet.sequence = big32(frame, transport)
    packet.acknowledged = protocol << 24 | header << 16 | payload
