"""Capture through scapy, which runs on more systems than the ring. It hands us raw bytes."""

import errno
import sys
import time
from typing import Any

import numpy as np
import scapy.arch
import scapy.layers.l2  # noqa: F401 (registers the link types)
from scapy.config import conf
from scapy.error import Scapy_Exception

from elmwatch.capture import linux
from elmwatch.capture.counts import Counts, new_tally
from elmwatch.capture.links import LINK_ETHERNET, LINK_RAW
from elmwatch.capture.packet import PACKET
from elmwatch.capture.pcap import RECORD, walk_records
from elmwatch.errors import InputError

_MOST_FRAMES_IN_A_BATCH = 4096
_GATHER_SECONDS = 0.05
_IS_LINUX = sys.platform == "linux"


class Sniffer:
    def __init__(self, interface: str, bpf: str | None) -> None:
        _decode([], LINK_ETHERNET, new_tally())  # compile before packets have to wait for it
        self._dropped = 0
        self._socket = _listen_on_linux(interface, bpf) if _IS_LINUX else _listen(interface, bpf)
        if _IS_LINUX:
            self._link = linux.link_type(interface)
        else:
            self._link = conf.l2types.layer2num.get(self._socket.guessed_cls, LINK_RAW)

    def read(self, timeout: float, counts: Counts) -> np.ndarray:
        records: list[bytes] = []
        deadline = time.monotonic() + timeout
        while len(records) < _MOST_FRAMES_IN_A_BATCH:
            if not self._socket.select([self._socket], max(0, deadline - time.monotonic())):
                break
            if record := self._receive():
                records.append(record)
            deadline = min(deadline, time.monotonic() + _GATHER_SECONDS)
        tally = new_tally()
        packets = _decode(records, self._link, tally)
        counts.add(tally, self._take_drops())
        return packets

    def close(self) -> None:
        self._socket.close()

    def _receive(self) -> bytes | None:
        """The next frame as a pcap record."""
        try:
            _, frame, stamp = self._socket.recv_raw()
        except OSError as error:
            if error.errno != errno.ENETDOWN:
                raise
            return None
        if not frame:
            return None
        seconds, microseconds = divmod(round((stamp or time.time()) * 1e6), 1_000_000)
        headers = frame[: linux.SNAP_LENGTH]
        return RECORD.pack(seconds, microseconds, len(headers), len(frame)) + headers

    def _take_drops(self) -> int:
        if _IS_LINUX:
            return linux.take_drops(self._socket.ins)
        before, self._dropped = self._dropped, self._socket.get_stats()[1] or self._dropped
        return self._dropped - before


def _decode(records: list[bytes], link: int, tally: np.ndarray) -> np.ndarray:
    data, packets = (
        np.frombuffer(bytearray().join(records), np.uint8),
        np.empty(len(records), PACKET),
    )
    _, filled, _ = walk_records(data, packets, tally, False, RECORD.size, 1, link)
    return packets[:filled]


def _listen(interface: str, bpf: str | None) -> Any:
    conf.ifaces.reload()  # scapy remembers indices, and the interface may have been made anew
    try:
        return conf.L2listen(iface=interface, filter=bpf, promisc=True)
    except (Scapy_Exception, ValueError) as error:
        if "permission" in str(error).lower():
            raise PermissionError from error
        raise InputError(f"Cannot capture on {interface}: {error}") from error


def _listen_on_linux(interface: str, bpf: str | None) -> Any:
    program = linux.filter_program(interface, bpf)
    listener = _listen(interface, None)
    linux.attach_filter(listener.ins, program)
    return listener
