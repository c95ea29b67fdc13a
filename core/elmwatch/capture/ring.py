"""Linux's TPACKET_V3 ring: the kernel fills blocks of shared memory, and we decode in place."""

import mmap
import select
import socket
import struct
from contextlib import ExitStack

import numpy as np

from elmwatch.capture import linux
from elmwatch.capture.counts import PROCESSED, Counts, new_tally
from elmwatch.capture.decode import decode
from elmwatch.capture.links import LINK_RAW
from elmwatch.capture.octets import little16, little32
from elmwatch.capture.packet import PACKET
from elmwatch.compiled import kernel

_BLOCK_SIZE, _BLOCKS, _FRAME_SIZE = 1 << 19, 128, 2048
_BLOCK_MILLISECONDS = 50  # the kernel hands over a block that is not full after this long
_MOST_BLOCKS_IN_A_BATCH = 8
_ADD_MEMBERSHIP, _RX_RING, _VERSION = 1, 5, 10  # socket options
_PROMISCUOUS, _TPACKET_V3, _ALL_PROTOCOLS = 1, 2, 3

_BLOCK = np.dtype(
    {
        "names": ["is_ours", "frames", "first_frame"],
        "formats": ["u4", "u4", "u4"],
        "offsets": [8, 12, 16],
        "itemsize": _BLOCK_SIZE,
    }
)
# Where a frame's header keeps each number.
_NEXT_FRAME, _SECONDS, _NANOSECONDS, _CAPTURED, _WIRE_LENGTH, _START = 0, 4, 8, 12, 16, 24


class Ring:
    def __init__(self, interface: str, bpf: str | None) -> None:
        self._link, program = linux.link_type(interface), linux.filter_program(interface, bpf)
        compile_walk()
        kind = socket.SOCK_DGRAM if self._link == LINK_RAW else socket.SOCK_RAW
        with ExitStack() as stack:
            # With protocol 0 a socket receives nothing, so no packet gets ahead of the filter.
            self._socket = stack.enter_context(socket.socket(socket.AF_PACKET, kind, 0))
            linux.attach_filter(self._socket, program)
            self._memory = stack.enter_context(_map_ring(self._socket))
            self._socket.bind((interface, _ALL_PROTOCOLS))
            request = struct.pack("iHH8x", socket.if_nametoindex(interface), _PROMISCUOUS, 0)
            self._socket.setsockopt(linux.SOL_PACKET, _ADD_MEMBERSHIP, request)
            self._resources = stack.pop_all()
        self._bytes = np.frombuffer(self._memory, np.uint8).reshape(_BLOCKS, _BLOCK_SIZE)
        self._blocks = np.frombuffer(self._memory, _BLOCK)
        self._next = 0
        self._poller = select.poll()
        self._poller.register(self._socket, select.POLLIN)

    def read(self, timeout: float, counts: Counts) -> np.ndarray:
        if not self._ready_blocks():
            self._poller.poll(timeout * 1000)
            # An interface that goes down leaves an error, which ends every poll until it is read.
            self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        ready, tally, filled = self._ready_blocks(), new_tally(), 0
        packets = np.empty(sum(int(self._blocks["frames"][index]) for index in ready), PACKET)
        for index in ready:
            _, frames, first = self._blocks[index].item()
            filled += _walk(self._bytes[index], first, frames, self._link, packets[filled:], tally)
            self._blocks["is_ours"][index] = 0
        self._next = (self._next + len(ready)) % _BLOCKS
        counts.add(tally, linux.take_drops(self._socket))
        return packets[:filled]

    def close(self) -> None:
        del self._bytes, self._blocks  # a mapping cannot be closed while arrays look into it
        self._resources.close()

    def _ready_blocks(self) -> list[int]:
        ready: list[int] = []
        for step in range(_MOST_BLOCKS_IN_A_BATCH):
            index = (self._next + step) % _BLOCKS
            if not self._blocks["is_ours"][index] & 1:
                break
            ready.append(index)
        return ready


def compile_walk() -> None:
    """Done before capture starts, or the ring would overflow while the first packets wait."""
    _walk(np.empty(0, np.uint8), 0, 0, LINK_RAW, np.empty(0, PACKET), new_tally())


def _map_ring(receiver: socket.socket) -> mmap.mmap:
    size = _BLOCK_SIZE * _BLOCKS
    shape = (_BLOCK_SIZE, _BLOCKS, _FRAME_SIZE, size // _FRAME_SIZE, _BLOCK_MILLISECONDS)
    receiver.setsockopt(linux.SOL_PACKET, _VERSION, _TPACKET_V3)
    receiver.setsockopt(linux.SOL_PACKET, _RX_RING, struct.pack("5I8x", *shape))
    return mmap.mmap(receiver.fileno(), size)


@kernel
def _walk(
    block: np.ndarray, at: int, frames: int, link: int, packets: np.ndarray, tally: np.ndarray
) -> int:
    """The kernel wrote these frame headers, so unlike the frames they need no checks."""
    filled = 0
    for _ in range(frames):
        packet = packets[filled]
        seconds, nanoseconds = little32(block, at + _SECONDS), little32(block, at + _NANOSECONDS)
        packet.time = seconds * 1_000_000 + nanoseconds // 1000
        start, captured = at + little16(block, at + _START), little32(block, at + _CAPTURED)
        outcome = decode(block, start, captured, little32(block, at + _WIRE_LENGTH), link, packet)
        tally[outcome] += 1
        filled += outcome == PROCESSED
        at += little32(block, at + _NEXT_FRAME)
    return filled
