"""Link layers and tags: everything between the start of a frame or tunnel and its IP header.

A layer's kind is its EtherType. Each function gives the kind of the next layer and where it starts.
"""

import numpy as np

from elmwatch.capture.octets import big16, byte, little16
from elmwatch.compiled import helper

IPV4, IPV6, ETHERNET, PPP, PPPOE = 0x0800, 0x86DD, 0x6558, 0x880B, 0x8864
MPLS, MPLS_MULTICAST, VLAN, QINQ, OLD_QINQ = 0x8847, 0x8848, 0x8100, 0x88A8, 0x9100
ERSPAN_2, ERSPAN_3 = 0x88BE, 0x22EB
# Kinds that have no EtherType.
ANY_IP, WIFI, SNAP, OTHER, CUT_SHORT = range(0x10000, 0x10005)
_LONGEST_802_3_FRAME = 1500  # up to here an EtherType is a length

# Link types, as numbered in capture files.
LINK_NULL, LINK_ETHERNET, LINK_PPP, LINK_PPP_HDLC, LINK_PPPOE = 0, 1, 9, 50, 51
LINK_RAW, LINK_CISCO_HDLC, LINK_WIFI, LINK_LOOP, LINK_COOKED = 101, 104, 105, 108, 113
LINK_RADIOTAP, LINK_PPI, LINK_COOKED_2 = 127, 192, 276
_RAW_LINKS = (LINK_RAW, 12, 14, 228, 229)  # the BSDs' numbers, and those for one IP version
LINK_TYPES = frozenset(
    {LINK_NULL, LINK_ETHERNET, LINK_PPP, LINK_PPP_HDLC, LINK_PPPOE, LINK_CISCO_HDLC, LINK_WIFI}
    | {LINK_LOOP, LINK_COOKED, LINK_RADIOTAP, LINK_PPI, LINK_COOKED_2, *_RAW_LINKS}
)


@helper
def first_layer(frame: np.ndarray, link: int) -> tuple[int, int]:
    if link == LINK_ETHERNET:
        return _typed(frame, 12, 14)
    if link in _RAW_LINKS:
        return ANY_IP, 0
    if link == LINK_COOKED:
        return _typed(frame, 14, 16)
    if link == LINK_COOKED_2:
        return _typed(frame, 0, 20)
    if link in (LINK_NULL, LINK_LOOP):
        return ANY_IP, 4
    if link in (LINK_PPP, LINK_PPP_HDLC):
        return PPP, 0
    if link == LINK_PPPOE:
        return PPPOE, 0
    if link == LINK_CISCO_HDLC:
        return _typed(frame, 2, 4)
    if link == LINK_WIFI:
        return WIFI, 0
    if link in (LINK_RADIOTAP, LINK_PPI):
        if len(frame) < 8:
            return CUT_SHORT, 0
        wired = link == LINK_PPI and little16(frame, 4) == LINK_ETHERNET
        return ETHERNET if wired else WIFI, little16(frame, 2)
    return OTHER, 0


@helper
def next_layer(frame: np.ndarray, kind: int, at: int) -> tuple[int, int]:
    """Step over one layer that is not IP."""
    if kind in (VLAN, QINQ, OLD_QINQ):
        return _typed(frame, at + 2, at + 4)
    if kind == ETHERNET:
        return _typed(frame, at + 12, at + 14)
    if kind == PPPOE:
        return PPP, at + 6
    if kind == ERSPAN_2:
        return ETHERNET, at + 8
    if kind <= _LONGEST_802_3_FRAME:
        return SNAP, at
    if kind not in (ANY_IP, MPLS, MPLS_MULTICAST, PPP, ERSPAN_3, WIFI, SNAP):
        return OTHER, at
    if at + 12 > len(frame):  # too short to hold an IP packet
        return CUT_SHORT if kind == ANY_IP else OTHER, at
    if kind == ANY_IP:
        version = byte(frame, at) >> 4
        return IPV4 if version == 4 else IPV6 if version == 6 else OTHER, at
    if kind == PPP:
        return _after_ppp(frame, at)
    if kind == ERSPAN_3:
        has_subheader = byte(frame, at + 11) & 1
        return ETHERNET, at + 12 + 8 * has_subheader
    if kind == WIFI:
        return _after_wifi(frame, at)
    if kind == SNAP:
        return _typed(frame, at + 6, at + 8) if big16(frame, at) == 0xAAAA else (OTHER, at)
    return _after_mpls(frame, at)


@helper
def _typed(frame: np.ndarray, type_at: int, end: int) -> tuple[int, int]:
    return big16(frame, type_at) if end <= len(frame) else CUT_SHORT, end


@helper
def _after_mpls(frame: np.ndarray, at: int) -> tuple[int, int]:
    is_last_label = byte(frame, at + 2) & 1
    if not is_last_label:
        return MPLS, at + 4
    has_control_word = byte(frame, at + 4) >> 4 == 0  # as an Ethernet pseudowire does
    return (ETHERNET, at + 8) if has_control_word else (ANY_IP, at + 4)


@helper
def _after_ppp(frame: np.ndarray, at: int) -> tuple[int, int]:
    if big16(frame, at) == 0xFF03:  # address and control
        at += 2
    if byte(frame, at) == 0:  # the protocol's first byte may be left out
        at += 1
    protocol = byte(frame, at)
    return IPV4 if protocol == 0x21 else IPV6 if protocol == 0x57 else OTHER, at + 1


@helper
def _after_wifi(frame: np.ndarray, at: int) -> tuple[int, int]:
    control, flags = byte(frame, at), byte(frame, at + 1)
    is_data, is_encrypted = control & 0x4C == 0x08, flags & 0x40
    if not is_data or is_encrypted:
        return OTHER, at
    size = 30 if flags & 3 == 3 else 24  # between two access points there is a fourth address
    if control & 0x80:  # quality of service, and perhaps high-throughput control
        size += 6 if flags & 0x80 else 2
    if at + size + 4 <= len(frame) and big16(frame, at + size) != 0xAAAA:
        size += -size % 4  # some drivers pad the header
    return SNAP, at + size
