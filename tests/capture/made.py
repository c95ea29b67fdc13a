"""Small captures for tests, written byte by byte."""

import io
import struct

import numpy as np

from elmwatch.capture.files import CaptureFiles
from elmwatch.capture.packet import PACKET

START = 1_700_000_000_000_000


def pcap(frames, link=1, start=START, snap=None):
    """A frame each millisecond."""
    parts = [struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, link)]
    for index, frame in enumerate(map(bytes, frames)):
        time, kept = divmod(start + 1000 * index, 10**6), frame[:snap]
        parts.append(struct.pack("<4I", *time, len(kept), len(frame)) + kept)
    return b"".join(parts)


def block(kind, body):
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


def section():
    return block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))


def interface(link=1, options=b""):
    return block(1, struct.pack("<HHI", link, 0, 0) + options)


def packet_block(frame, stamp=START, index=0):
    frame = bytes(frame)
    return block(6, struct.pack("<5I", index, *divmod(stamp, 1 << 32), *[len(frame)] * 2) + frame)


def read(source, **options):
    """All the packets of a capture's bytes, or of any other source, and their counts."""
    files = CaptureFiles(io.BytesIO(source) if isinstance(source, bytes) else source, **options)
    return np.concatenate([np.empty(0, PACKET), *files]), files.counts
