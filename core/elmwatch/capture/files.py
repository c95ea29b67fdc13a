"""Capture files, plain or gzipped, to batches of packets, in memory that does not grow."""

import gzip
import io
import logging
import os
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from elmwatch.capture import pcap, pcapng
from elmwatch.capture.counts import Counts, new_tally
from elmwatch.capture.links import LINK_TYPES
from elmwatch.capture.packet import PACKET
from elmwatch.errors import InputError

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

BATCH = 16_384
_READ_SIZE = 1 << 20  # small enough to be in the processor's cache still when it is decoded
_TOLERATED_OVERLAP = 1_000_000  # microseconds
_GZIP_FAULTS = (EOFError, zlib.error, gzip.BadGzipFile)

log = logging.getLogger(__name__)


def is_capture(path: str | os.PathLike[str]) -> bool:
    """Whether a file is pcap or pcapng, going by its content. This would use up a pipe's start."""
    with _opened(path) as stream:
        return _format_of(_magic(stream)) is not None


class CaptureFiles:
    """Paths, "-" or binary files, read as one stream of PACKET arrays that the consumer may keep.

    Files are taken in the order of their first packets, as rotated names seldom sort by time.
    """

    def __init__(self, sources: Source | Iterable[Source], batch_size: int = BATCH) -> None:
        is_one = isinstance(sources, str | os.PathLike) or hasattr(sources, "read")
        self._sources: list[Any] = [sources] if is_one else list(sources)  # type: ignore[arg-type]
        self._batch_size = batch_size
        self.counts = Counts()

    def __iter__(self) -> Iterator[np.ndarray]:
        sources = self._sources
        if len(sources) > 1 and all(map(_can_be_read_twice, sources)):
            sources = sorted(sources, key=_first_time)
        latest = 0
        for source in sources:
            warnings: list[str] = []
            batches = _batches(source, self._batch_size, self.counts, warnings)
            for index, packets in enumerate(batches):
                if index == 0 and packets["time"][0] < latest - _TOLERATED_OVERLAP:
                    warnings.append(
                        f"{_name_of(source)} overlaps the file before it in time, and was read "
                        "after it. If they hold parts of the same flows, join them with mergecap."
                    )
                latest = packets["time"][-1]
                yield packets
            for warning in warnings:
                log.warning("%s", warning)


def _can_be_read_twice(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and source != "-" and not Path(source).is_fifo()


def _first_time(source: Source) -> int:
    with closing(_batches(source, 1, Counts(), [])) as batches:
        return next((int(packets["time"][0]) for packets in batches), 0)


def _batches(
    source: Source, batch_size: int, counts: Counts, warnings: list[str]
) -> Generator[np.ndarray, None, None]:
    name = _name_of(source)
    with _opened(source) as stream:
        magic = _magic(stream)
        walker = _format_of(magic)
        if walker is None:
            what = "is not a capture" if magic else "is empty"
            raise InputError(f"{name} {what}. Give a pcap or pcapng file, plain or gzipped.")
        window = _Window(stream, magic)
        packets, filled, offered = np.empty(batch_size, PACKET), 0, 0
        while True:
            tally = new_tally()
            used, decoded, state = walker.walk(window.unread, packets[filled:], tally)
            window.skip(used)
            counts.add(tally)
            filled, offered = filled + decoded, offered + int(tally.sum())
            if offered or isinstance(walker, pcap.Pcap):
                _refuse_unknown_links(name, walker.link_types)
            if filled == batch_size:
                yield packets
                packets, filled = np.empty(batch_size, PACKET), 0
            elif state == pcap.DAMAGED or not (used or window.read_more()):
                break
    if fault := "has an impossible length field" if state == pcap.DAMAGED else window.fault:
        if not offered and (state == pcap.DAMAGED or not walker.link_types):
            raise InputError(f"{name} {fault} before its first packet. Copy or record it again.")
        warnings.append(f"{name} {fault} after packet {offered:,}, and was read up to there.")
    if walker.untimed:
        warnings.append(
            f"{name}: {walker.untimed:,} packets have no usable time, and got the one before them."
        )
    for link in sorted(walker.link_types - LINK_TYPES):
        warnings.append(f"{name}: packets of the unknown link type {link} were ignored.")
    if filled:
        yield packets[:filled]


def _refuse_unknown_links(name: str, link_types: set[int]) -> None:
    if link_types and not link_types & LINK_TYPES:
        raise InputError(
            f"{name} has link type {min(link_types)}, which elmwatch cannot read. "
            "Capture on an Ethernet, Linux cooked, raw IP, loopback, PPP or Wi-Fi interface."
        )


class _Window:
    """The bytes that were read from a stream and not yet decoded."""

    def __init__(self, stream: io.BufferedIOBase, start: bytes) -> None:
        self._stream = stream
        # Pages beyond the first read's are touched only if a record needs them.
        self._buffer = np.empty(pcapng.LARGEST_BLOCK + _READ_SIZE, np.uint8)
        self.unread = self._buffer[: len(start)]
        self.unread[:] = list(start)
        self.fault = ""

    def skip(self, size: int) -> None:
        self.unread = self.unread[size:]

    def read_more(self) -> bool:
        kept = len(self.unread)
        self._buffer[:kept] = self.unread
        try:
            size = self._stream.readinto1(self._buffer[kept : kept + _READ_SIZE].data)
        except _GZIP_FAULTS as error:
            self.fault = "is cut off" if isinstance(error, EOFError) else "has damaged gzip data"
            return False
        self.unread = self._buffer[: kept + size]
        self.fault = "is cut off" if kept and not size else ""
        return size > 0


@contextmanager
def _opened(source: Any) -> Iterator[io.BufferedIOBase]:
    with ExitStack() as stack:
        if source == "-":
            source = sys.stdin.buffer
        if isinstance(source, str | os.PathLike):
            stream = stack.enter_context(Path(source).open("rb"))
        else:
            stream = io.BufferedReader(source)
            stack.callback(stream.detach)  # the caller's file stays open
        is_gzip = stream.peek(1).startswith(b"\x1f")
        yield gzip.GzipFile(fileobj=stream) if is_gzip else stream


def _magic(stream: io.BufferedIOBase) -> bytes:
    try:
        return stream.read(4)
    except _GZIP_FAULTS:
        return b"?"


def _format_of(magic: bytes) -> pcap.Pcap | pcapng.Pcapng | None:
    if magic in pcap.MAGIC:
        return pcap.Pcap()
    return pcapng.Pcapng() if magic == pcapng.MAGIC else None


def _name_of(source: Source) -> str:
    if source == "-":
        return "Standard input"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The input"
