"""Capture files, plain or gzipped, to batches of packets, in memory that does not grow."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from elmwatch.capture import pcap, pcapng
from elmwatch.capture.counts import Counts, new_tally
from elmwatch.capture.links import LINK_TYPES
from elmwatch.capture.packet import PACKET
from elmwatch.capture.stream import Source, Window, listed, name_of, opened, read_magic
from elmwatch.errors import InputError

BATCH = 16_384
_TOLERATED_OVERLAP = 1_000_000  # microseconds

log = logging.getLogger(__name__)


def is_capture(source: Source) -> bool:
    """Whether it is pcap or pcapng, going by content. This uses up an open file's start."""
    with opened(source) as stream:
        return _format_of(read_magic(stream)) is not None


class CaptureFiles:
    """Paths, "-" or binary files, read as one stream of PACKET arrays that the consumer may keep.

    Files are taken in the order of their first packets, as rotated names seldom sort by time.
    """

    def __init__(self, sources: Source | Iterable[Source], batch_size: int = BATCH) -> None:
        self._sources, self._batch_size = listed(sources), batch_size
        self.counts = Counts()

    def __iter__(self) -> Iterator[np.ndarray]:
        sources = self._sources
        if len(sources) > 1 and all(map(_can_be_read_twice, sources)):
            sources = sorted(_without_empty_files(sources), key=_first_time)
        latest = 0
        for source in sources:
            warnings: list[str] = []
            batches = _batches(source, self._batch_size, self.counts, warnings)
            for index, packets in enumerate(batches):
                if index == 0 and packets["time"][0] < latest - _TOLERATED_OVERLAP:
                    warnings.append(
                        f"{name_of(source)} overlaps the file before it in time, and was read "
                        "after it. If they hold parts of the same flows, join them with mergecap."
                    )
                latest = packets["time"][-1]
                yield packets
            for warning in warnings:
                log.warning("%s", warning)


def _can_be_read_twice(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and source != "-" and not Path(source).is_fifo()


def _without_empty_files(paths: list[Any]) -> list[Any]:
    """The newest of a running recorder's files may not have been flushed yet."""
    empty = [path for path in paths if not Path(path).stat().st_size]
    if len(empty) == len(paths):
        return paths
    for path in empty:
        log.warning("%s is empty, and was skipped.", path)
    return [path for path in paths if path not in empty]


def _first_time(source: Source) -> int:
    with closing(_batches(source, 1, Counts(), [])) as batches:
        return next((int(packets["time"][0]) for packets in batches), 0)


def _batches(
    source: Source, batch_size: int, counts: Counts, warnings: list[str]
) -> Generator[np.ndarray, None, None]:
    name = name_of(source)
    with opened(source) as stream:
        magic = read_magic(stream)
        walker = _format_of(magic)
        if walker is None:
            what = "is not a capture" if magic else "is empty"
            raise InputError(f"{name} {what}. Give a pcap or pcapng file, plain or gzipped.")
        window = Window(stream, magic)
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


def _format_of(magic: bytes) -> pcap.Pcap | pcapng.Pcapng | None:
    if magic in pcap.MAGIC:
        return pcap.Pcap()
    return pcapng.Pcapng() if magic == pcapng.MAGIC else None
