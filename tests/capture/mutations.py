"""Feeds damaged frames and files to the readers, and prints how many. Run with bounds checks on."""

import logging
from contextlib import suppress

import numpy as np
import pytest
from scapy.layers.inet import ICMP, UDP
from scapy.layers.inet6 import IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.sctp import SCTP

from elmwatch.capture.links import LINK_TYPES
from elmwatch.capture.octets import big32
from elmwatch.compiled import kernel
from elmwatch.errors import InputError
from elmwatch.meter.rows import RowMeter
from tests.capture.frames import ETHER, INNER, SEGMENT, V4, V6, WRAPPINGS
from tests.capture.made import block, interface, packet_block, pcap, read, section

random = np.random.default_rng(0)
OTHERS = [
    V4 / ICMP(type=3) / INNER,
    V4 / SCTP(),
    V6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrFragment() / SEGMENT,
    V6 / UDP(),
]


def mutated(original, count):
    """Copies with a few bytes changed, each cut off anywhere or not at all."""
    size = len(original)
    copies = np.tile(np.frombuffer(original, np.uint8), (count, 1))
    for _ in range(3):
        telling = random.choice([0, 1, 6, 17, 0x45, 0x4F, 0x60, 0x80, 0xFF], count)
        values = np.where(random.random(count) < 0.5, telling, random.integers(0, 256, count))
        copies[np.arange(count), random.integers(0, size, count)] = values
    ends = random.integers(1, 2 * size, count)
    return [copy[:end].tobytes() for copy, end in zip(copies, ends, strict=True)]


def damaged_frames():
    """Each frame is a slice of its own, so a read past its end fails even inside the file."""
    meters = RowMeter("corrected", 1024), RowMeter("cicids2017", 1024)
    for link, frame in [*WRAPPINGS.values(), *((1, ETHER / other) for other in OTHERS)]:
        headers = bytes(frame)[:-90] if len(frame) > 120 else bytes(frame)
        for link_type, count in [(link, 30_000), *((other, 300) for other in LINK_TYPES)]:
            packets, counts = read(pcap(mutated(headers, count), link_type))
            assert counts.offered == count
            for meter in meters:
                list(meter.add(packets))
            yield count


def damaged_files():
    frames = [bytes(ETHER / INNER)[:54]] * 2
    nanoseconds_and_offset = b"\x09\0\1\0\x09\0\0\0" + b"\x0e\0\x08\0" + bytes(8)
    pcapng = section() + interface(1, nanoseconds_and_offset) + packet_block(frames[0])
    pcapng += block(3, b"\x36\0\0\0" + frames[0]) + block(2, packet_block(frames[0])[8:-4])
    for original in (pcap(frames), pcapng):
        for copy in mutated(original, 15_000):
            with suppress(InputError):
                read(copy, batch_size=2)
            yield 1


if __name__ == "__main__":
    logging.disable()
    with pytest.raises(IndexError):  # the checks are really on
        kernel(lambda data: big32(data[:4], 1))(np.zeros(9, np.uint8))
    print(sum(damaged_frames()) + sum(damaged_files()))
