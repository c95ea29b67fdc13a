"""The pcapng file format: sections of blocks, which describe interfaces or hold frames."""

import struct

import numpy as np

from elmwatch.capture.counts import MALFORMED, PROCESSED
from elmwatch.capture.decode import decode
from elmwatch.capture.octets import ordered16, ordered32
from elmwatch.capture.pcap import DAMAGED, WANTS_MORE
from elmwatch.compiled import Record, helper, kernel

MAGIC = b"\n\r\r\n"
LARGEST_BLOCK = 16 << 20
_MOST_INTERFACES = 1 << 16
_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_BYTE_ORDERS = {b"\x1a\x2b\x3c\x4d": ">", b"\x4d\x3c\x2b\x1a": "<"}
_RESOLUTION_OPTION, _OFFSET_OPTION = 9, 14
_LAST_SECOND = 1 << 32  # in the year 2106, where pcap's clock ends too

_INTERFACE_FACTS = np.dtype(
    [("link", "i8"), ("ticks", "u8"), ("offset", "i8")]  # ticks in a second; offset in seconds
)
_CLOCK = np.dtype([("latest", "i8"), ("untimed", "i8")])  # an untimed packet gets the latest time


class Pcapng:
    """As `Pcap`. Python reads the rare blocks that describe a section or an interface."""

    def __init__(self) -> None:
        self.link_types: set[int] = set()
        self._order = "<"
        self._interfaces = np.empty(_MOST_INTERFACES, _INTERFACE_FACTS)
        self._described = 0
        self._clock = np.zeros(1, _CLOCK)

    @property
    def untimed(self) -> int:
        return int(self._clock["untimed"][0])

    def walk(
        self, data: np.ndarray, packets: np.ndarray, tally: np.ndarray
    ) -> tuple[int, int, int]:
        if len(data) < 12:
            return 0, 0, WANTS_MORE
        kind, size = struct.unpack_from(f"{self._order}II", data.data)
        if kind not in (_SECTION, _INTERFACE):
            interfaces = self._interfaces[: self._described]
            return _walk(data, packets, tally, self._order == ">", interfaces, self._clock)
        if kind == _SECTION:
            if bytes(data[8:12]) not in _BYTE_ORDERS:
                return 0, 0, DAMAGED
            self._order, self._described = _BYTE_ORDERS[bytes(data[8:12])], 0
            (size,) = struct.unpack_from(f"{self._order}I", data.data, 4)
        if not 20 <= size <= LARGEST_BLOCK or self._described == _MOST_INTERFACES:
            return 0, 0, DAMAGED
        if size > len(data):
            return 0, 0, WANTS_MORE
        if kind == _INTERFACE:
            self._describe_interface(bytes(data[8 : size - 4]))
        return size, 0, WANTS_MORE

    def _describe_interface(self, body: bytes) -> None:
        (link,) = struct.unpack_from(f"{self._order}H", body)
        ticks, offset, at = 1_000_000, 0, 8
        while at + 4 <= len(body):
            option, size = struct.unpack_from(f"{self._order}HH", body, at)
            value = body[at + 4 : at + 4 + size]
            if option == 0:
                break
            if option == _RESOLUTION_OPTION and value:
                ticks = min((2 if value[0] & 0x80 else 10) ** (value[0] & 0x7F), 1 << 63)
            elif option == _OFFSET_OPTION and len(value) == 8:
                (offset,) = struct.unpack(f"{self._order}q", value)
            at += 4 + size + -size % 4
        self.link_types.add(link)
        self._interfaces[self._described] = link, ticks, offset
        self._described += 1


@kernel
def _walk(
    data: np.ndarray,
    packets: np.ndarray,
    tally: np.ndarray,
    big_endian: bool,
    interfaces: np.ndarray,
    clock: np.ndarray,
) -> tuple[int, int, int]:
    at = filled = 0
    while filled < len(packets) and at + 12 <= len(data):
        kind, size = ordered32(data, at, big_endian), ordered32(data, at + 4, big_endian)
        if kind in (_SECTION, _INTERFACE):
            break
        if not 12 <= size <= LARGEST_BLOCK:
            return at, filled, DAMAGED
        if at + size > len(data):
            break
        if kind in (_PACKET, _OLD_PACKET, _SIMPLE_PACKET):
            packet = packets[filled]
            outcome = _read_block(data, at, kind, size, big_endian, interfaces, clock, packet)
            tally[outcome] += 1
            filled += outcome == PROCESSED
        at += size
    return at, filled, WANTS_MORE


@helper
def _read_block(
    data: np.ndarray,
    at: int,
    kind: int,
    size: int,
    big_endian: bool,
    interfaces: np.ndarray,
    clock: np.ndarray,
    packet: Record,
) -> int:
    header = 12 if kind == _SIMPLE_PACKET else 28
    room = size - header - 4
    if room < 0:
        return MALFORMED
    wire_length = ordered32(data, at + header - 4, big_endian)
    index, captured, time = 0, min(wire_length, room), -1
    if kind != _SIMPLE_PACKET:
        captured = ordered32(data, at + 20, big_endian)
        if kind == _PACKET:
            index = ordered32(data, at + 8, big_endian)
        else:
            index = ordered16(data, at + 8, big_endian)
    if index >= len(interfaces) or captured > room:
        return MALFORMED
    if kind != _SIMPLE_PACKET:
        stamp = ordered32(data, at + 12, big_endian) << 32 | ordered32(data, at + 16, big_endian)
        time = _microseconds(np.uint64(stamp), interfaces[index])
    if time < 0:
        clock[0].untimed += 1
    else:
        clock[0].latest = time
    packet.time = clock[0].latest
    return decode(data, at + header, captured, wire_length, interfaces[index].link, packet)


@helper
def _microseconds(stamp: np.uint64, interface: Record) -> int:
    """The time since 1970, or -1 if it is absurd."""
    seconds, fraction = stamp // interface.ticks, stamp % interface.ticks
    if not 0 <= float(seconds) + interface.offset < _LAST_SECOND:
        return -1
    return (int(np.int64(seconds)) + interface.offset) * 1_000_000 + int(
        fraction * 1e6 / interface.ticks
    )
