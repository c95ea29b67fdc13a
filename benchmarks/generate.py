"""Writes large seeded captures: `python -m benchmarks.generate mix 30000000`.

Packets are whole and their checksums right, so that other tools track them as they would real ones.
Payloads are zeros, which spares those tools their protocol parsers.
"""

import argparse
import gzip
import struct
from pathlib import Path

import numpy as np
from numba import njit

from benchmarks.timing import CACHE
from benchmarks.traffic import CLIENT, forged_flood, ordinary_mix
from elmwatch.capture.packet import ICMP, ICMP6, TCP, UDP
from elmwatch.saving import replacing

KINDS = ("mix", "flood", "pcapng", "gzip", "ipv6", "tunnelled")  # the last four are the mix again
_PCAP_HEADER = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 262144, 1)
_PCAPNG_HEADER = struct.pack("<3IHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
_PCAPNG_HEADER += struct.pack("<2IHH2I", 1, 20, 1, 0, 262144, 20)
_EPOCH = 1_750_000_000_000_000
_CHUNK, _LARGEST_RECORD = 4096, 1600
_TUNNEL_ENDS, _TUNNEL_HEADERS = (0xAC100001, 0xAC100002), 14 + 20 + 8 + 8


def capture(kind: str, packets: int, seed: int = 0) -> Path:
    """The path of such a capture, which is written unless it is in the cache."""
    suffix = {"pcapng": "pcapng", "gzip": "pcap.gz"}.get(kind, "pcap")
    path = CACHE / f"{kind}-{packets}-{seed}.{suffix}"
    if path.exists():
        return path
    CACHE.mkdir(parents=True, exist_ok=True)
    flows, events = (forged_flood if kind == "flood" else ordinary_mix)(packets, seed)
    shape = (kind == "pcapng", kind == "ipv6", kind == "tunnelled")
    buffer = np.empty(_CHUNK * _LARGEST_RECORD, np.uint8)
    with (
        replacing(path) as temporary,
        gzip.open(temporary, "wb", 1) if kind == "gzip" else temporary.open("wb") as file,
    ):
        file.write(_PCAPNG_HEADER if kind == "pcapng" else _PCAP_HEADER)
        for start in range(0, len(events), _CHUNK):
            file.write(buffer[: _records(buffer, flows, events[start : start + _CHUNK], *shape)])
    return path


@njit(cache=True)
def _records(out, flows, events, is_pcapng, is_ipv6, is_tunnelled):
    at = 0
    for event in events:
        flow = flows[event.flow]
        segment = (20 if flow.protocol == TCP else 8) + event.payload
        inner = 14 + (40 if is_ipv6 else 20) + segment
        length, time = inner + _TUNNEL_HEADERS * is_tunnelled, _EPOCH + int(event.time * 1e6)
        size = 32 + length + -length % 4 if is_pcapng else 16 + length
        record = out[at : at + size]
        record[:] = 0
        if is_pcapng:
            frame = _little(record, (6, size, 0, time >> 32, time, length, length))
            _little(record[-4:], (size,))
        else:
            frame = _little(record, (time // 10**6, time % 10**6, length, length))
        if is_tunnelled:
            udp = _ipv4(frame, _TUNNEL_ENDS[0], _TUNNEL_ENDS[1], UDP, 16 + inner)
            frame = _big(udp, (49152 + event.flow % 16384, 4789, 16 + inner, 0, 0x800, 0, 0, 0x100))
        _packet(frame, flow, event, segment, is_ipv6)
        at += size
    return at


@njit(cache=True)
def _packet(frame, flow, event, size, is_ipv6):
    sender, protocol = event.sender, ICMP6 if is_ipv6 and flow.protocol == ICMP else flow.protocol
    source, target = np.int64(flow.addresses[sender]), np.int64(flow.addresses[1 - sender])
    segment = (_ipv6(frame, source, target, protocol, size) if is_ipv6
               else _ipv4(frame, source, target, protocol, size))  # fmt: skip
    addresses = frame[22:54] if is_ipv6 else frame[26:34]
    covered = 0 if protocol == ICMP else _sum(addresses) + protocol + size
    ports = np.int64(flow.ports[sender]), np.int64(flow.ports[1 - sender])
    if protocol == TCP:
        numbers = _halves(event.sequence) + _halves(event.acknowledged)
        _big(segment, ports + numbers + (0x5000 | np.int64(event.flags), 65535))
        _checksum(segment[:20], 16, covered)
    elif protocol == UDP:
        _big(segment, ports + (size,))  # noqa: RUF005
        _checksum(segment[:8], 6, covered)
    else:
        request, reply = (128, 129) if is_ipv6 else (8, 0)
        _big(
            segment,
            ((request if sender == CLIENT else reply) << 8, 0, np.int64(flow.ports[CLIENT])),
        )
        _checksum(segment[:8], 2, covered)


@njit(cache=True)
def _ethernet(frame, kind):
    return _big(frame, (0x200, 0, 1, 0x200, 0, 2, kind))


@njit(cache=True)
def _ipv4(frame, source, target, protocol, size):
    header = _ethernet(frame, 0x0800)
    start = (0x4500, 20 + size, 0, 0x4000, 64 << 8 | protocol, 0)
    rest = _big(header, start + _halves(source) + _halves(target))
    _checksum(header[:20], 10, 0)
    return rest


@njit(cache=True)
def _ipv6(frame, source, target, protocol, size):
    rest = _big(_ethernet(frame, 0x86DD), (0x6000, 0, size, protocol << 8 | 64))
    for address in (source, target):
        high, low = _halves(address)
        rest = _big(rest, (0x2001, 0xDB8, high, low, 0, 0, 0, 1))
    return rest


@njit(cache=True)
def _checksum(header, at, covered):
    total = (_sum(header) + covered) % 0xFFFF
    _big(header[at:], (0xFFFF - total,))


@njit(cache=True)
def _sum(data):
    return (np.int64(data[::2].sum()) << 8) + np.int64(data[1::2].sum())


@njit(cache=True)
def _halves(number):
    return np.int64(number) >> 16, np.int64(number) & 0xFFFF


@njit(cache=True)
def _big(out, words):
    """Write 16-bit words in network order, and give what follows them."""
    for index, word in enumerate(words):
        out[2 * index], out[2 * index + 1] = word >> 8, word
    return out[2 * len(words) :]


@njit(cache=True)
def _little(out, words):
    """As `_big`, for little-endian words of 32 bits."""
    for index, word in enumerate(words):
        for place in range(4):
            out[4 * index + place] = word >> 8 * place
    return out[4 * len(words) :]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a capture, and print its path.")
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("packets", type=int)
    parser.add_argument("--seed", type=int, default=0)
    print(capture(**vars(parser.parse_args())))
