"""The pcap file format: one header, then a record for each frame."""

import struct

import numpy as np

from elmwatch.capture.counts import PROCESSED
from elmwatch.capture.decode import LARGEST_FRAME, decode
from elmwatch.capture.octets import ordered32
from elmwatch.compiled import kernel

# Why a walk over records stopped.
WANTS_MORE, DAMAGED = range(2)

# Magic number: a record header's size and the clock's ticks in a microsecond.
_VARIANTS = {0xA1B2C3D4: (16, 1), 0xA1B23C4D: (16, 1000), 0xA1B2CD34: (24, 1)}
MAGIC = {struct.pack(f"{order}I", magic) for magic in _VARIANTS for order in "<>"}
_FILE_HEADER = 24
RECORD = struct.Struct("<4I")  # seconds, microseconds, bytes captured, bytes on the wire


class Pcap:
    """Walks one file's bytes, as they come."""

    def __init__(self) -> None:
        self.link_types: set[int] = set()
        self.untimed = 0  # packets without a usable time
        self._layout: tuple[bool, int, int, int] | None = None

    def walk(
        self, data: np.ndarray, packets: np.ndarray, tally: np.ndarray
    ) -> tuple[int, int, int]:
        """Decode until `packets` is full or `data` has no whole record left.

        Gives the bytes used, the packets filled and why it stopped.
        """
        # `cat` of several files puts a file header, with its two zero fields, between records.
        is_header = bytes(data[:4]) in MAGIC and not data[8:16].any()
        if self._layout and not is_header:
            return walk_records(data, packets, tally, *self._layout)
        if len(data) < _FILE_HEADER:
            return 0, 0, WANTS_MORE
        big_endian = bool(data[0] == 0xA1)
        magic, link = struct.unpack_from(">I16xI" if big_endian else "<I16xI", data.data)
        link &= 0xFFFF  # the upper half describes frame checksums
        self.link_types.add(link)
        self._layout = (big_endian, *_VARIANTS[magic], link)
        return _FILE_HEADER, 0, WANTS_MORE


@kernel
def walk_records(
    data: np.ndarray,
    packets: np.ndarray,
    tally: np.ndarray,
    big_endian: bool,
    header: int,
    ticks: int,
    link: int,
) -> tuple[int, int, int]:
    at = filled = 0
    while filled < len(packets) and at + header <= len(data):
        captured = ordered32(data, at + 8, big_endian)
        wire_length = ordered32(data, at + 12, big_endian)
        if captured > LARGEST_FRAME or captured == wire_length == 0:
            return at, filled, WANTS_MORE if at else DAMAGED  # Python may know it for a header
        start = at + header
        if start + captured > len(data):
            break
        fraction = ordered32(data, at + 4, big_endian)
        microseconds = fraction if ticks == 1 else fraction // 1000
        packet = packets[filled]
        packet.time = ordered32(data, at, big_endian) * 1_000_000 + microseconds
        outcome = decode(data, start, captured, wire_length, link, packet)
        tally[outcome] += 1
        filled += outcome == PROCESSED
        at = start + captured
    return at, filled, WANTS_MORE
