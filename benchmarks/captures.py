"""How fast captures are read, metered and judged, as whole processes."""

import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.generate import capture
from benchmarks.peers import time_nfstream, time_suricata
from benchmarks.timing import ELMWATCH, PYTHON, Row, Timing, time_process

_LARGE, _MEDIUM, _FLOOD, _SMALL = 30_000_000, 10_000_000, 3_000_000, 1_000
_DETECT_IN_PYTHON = "import sys, elmwatch; elmwatch.detect(sys.argv[1])"
_DECOMPRESS = """
import gzip, sys
with gzip.open(sys.argv[1]) as file:
    while file.read1(1 << 19):
        pass
"""


def mix(scale: float) -> Iterator[Row]:
    large, medium = int(_LARGE * scale), int(_MEDIUM * scale)
    path, work = capture("mix", large), f"`detect`, ordinary mix of {large:,} packets"
    yield _beside_suricata(work, path)
    ours, theirs = _detect(path).wall / large, _nfstream(capture("mix", medium)).wall / medium
    peer = f"NFStream, on {medium:,}"
    yield Row(work, ours * 1e9, peer, theirs * 1e9, "ns a packet", times_better=20)


def flood(scale: float) -> Iterator[Row]:
    flows = int(_FLOOD * scale)
    yield _beside_suricata(f"`detect`, flood of {flows:,} tiny flows", capture("flood", flows))


def start(scale: float) -> Iterator[Row]:
    path = capture("mix", _SMALL)
    theirs, asking = time_nfstream(path, runs=3).wall, time_process(*ELMWATCH, "--help").wall
    yield Row(f"`detect`, {_SMALL:,} packets", _detect(path).wall, "NFStream", theirs, within=2)
    yield Row("`--help`", asking, f"NFStream, on {_SMALL:,} packets", theirs, within=2)


def variants(scale: float) -> Iterator[Row]:
    packets = int(_MEDIUM * scale)
    path = capture("mix", packets)
    plain, peer = _detect(path).wall, f"`detect`, pcap of {packets:,} packets"
    for kind in ("pcapng", "ipv6", "tunnelled"):
        yield Row(
            f"`detect`, {kind}", _detect(capture(kind, packets)).wall, peer, plain, within=1.5
        )
    gzipped = capture("gzip", packets)
    both = plain + time_process(*PYTHON, "-c", _DECOMPRESS, gzipped).wall
    yield Row("`detect`, gzip", _detect(gzipped).wall, f"{peer}, and gunzip", both, within=1.5)
    in_python = time_process(*PYTHON, "-c", _DETECT_IN_PYTHON, path).wall
    yield Row("`elmwatch.detect` in Python", in_python, peer, plain, within=1.5)


def flows(scale: float) -> Iterator[Row]:
    packets = int(_MEDIUM * scale)
    path = capture("mix", packets)
    with tempfile.TemporaryDirectory() as folder:
        ours = time_process(*ELMWATCH, "flows", path, "-o", Path(folder, "flows.csv")).wall
    work = f"`flows` to CSV, {packets:,} packets"
    yield Row(work, ours, "NFStream", _nfstream(path).wall, times_better=20)


def growth(scale: float) -> Iterator[Row]:
    packets = int(_LARGE * scale)
    whole, tenth = (_detect(capture("mix", count)) for count in (packets, packets // 10))
    work, peer = f"`detect`, {packets:,} packets", "a tenth of them"
    yield Row(f"{work}: time", whole.wall, peer, tenth.wall, within=10)
    yield Row(f"{work}: peak memory", whole.memory, peer, tenth.memory, "MB", within=1.5)


def own(path: Path) -> Iterator[Row]:
    """Any capture, such as a real one."""
    work = f"`detect`, {path.name}"
    yield _beside_suricata(work, path)
    yield Row(work, _detect(path).wall, "NFStream", _nfstream(path).wall, times_better=20)


def _beside_suricata(work: str, path: Path) -> Row:
    ours, (mode, theirs) = _detect(path), time_suricata(path, runs=2)
    return Row(work, ours.wall, f"Suricata, {mode}", theirs.wall, times_better=2)


@cache
def _detect(path: Path) -> Timing:
    return time_process(*ELMWATCH, "detect", path)


@cache
def _nfstream(path: Path) -> Timing:
    return time_nfstream(path, runs=1)
