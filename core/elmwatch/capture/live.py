"""A network interface to batches of packets."""

import errno
import fcntl
import logging
import socket
import struct
import sys
import time
from typing import Protocol, Self

import numpy as np

from elmwatch.capture.counts import Counts
from elmwatch.capture.packet import PACKET
from elmwatch.errors import InputError

BACKENDS = ("ring", "scapy") if sys.platform == "linux" else ("scapy",)  # the default first
_GET_FLAGS = 0x8913 if sys.platform == "linux" else 0xC0206911
_UP_AND_RUNNING = 0x41
_SECONDS_BETWEEN_CHECKS = 0.2

log = logging.getLogger(__name__)


class _Backend(Protocol):
    def __init__(self, interface: str, bpf: str | None) -> None: ...
    def read(self, timeout: float, counts: Counts) -> np.ndarray: ...
    def close(self) -> None: ...


def open_interface(name: str, bpf: str | None = None, backend: str | None = None) -> "LiveCapture":
    """Start capturing in promiscuous mode, with an optional tcpdump-style filter."""
    backend = backend or BACKENDS[0]
    if backend not in BACKENDS:
        raise InputError(f"There is no {backend} capture here. Use {' or '.join(BACKENDS)}.")
    if backend == "ring":
        from elmwatch.capture.ring import Ring

        return LiveCapture(name, bpf, Ring)
    from elmwatch.capture.sniffer import Sniffer

    return LiveCapture(name, bpf, Sniffer)


class LiveCapture:
    """Capture that resumes when its interface comes back, even as a new one of the same name."""

    def __init__(self, name: str, bpf: str | None, backend: type[_Backend]) -> None:
        self._name, self._bpf, self._new_backend = name, bpf, backend
        self._index, self.is_up = _link_state(name)
        if not self._index:
            known = ", ".join(known for _, known in socket.if_nameindex())
            raise InputError(f"There is no interface named {name!r}. Use one of: {known}.")
        try:
            self._backend: _Backend | None = backend(name, bpf)
        except PermissionError as error:
            raise InputError(
                f"No permission to capture on {name}. "
                "Run as root, or on Linux with the capability CAP_NET_RAW."
            ) from error
        self._checked = time.monotonic()
        self.counts = Counts()
        if not self.is_up:
            log.warning("%s is down. Capture starts when it comes up.", name)

    def read(self, timeout: float) -> np.ndarray:
        """The packets that have come, waiting up to `timeout` seconds for the first."""
        try:
            if time.monotonic() - self._checked >= _SECONDS_BETWEEN_CHECKS:
                self._follow_link()
            if self._backend:
                return self._backend.read(timeout, self.counts)
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.ENXIO, errno.ENETDOWN):
                raise
            self.close()
        time.sleep(timeout)
        return np.empty(0, PACKET)

    def close(self) -> None:
        if self._backend:
            self._backend.close()
        self._backend, self.is_up = None, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow_link(self) -> None:
        self._checked, was_up = time.monotonic(), self.is_up
        index, is_up = _link_state(self._name)
        if is_up and (index != self._index or not self._backend):
            self.close()
            self._index, self._backend = index, self._new_backend(self._name, self._bpf)
        self.is_up = is_up
        if is_up != was_up:
            log.warning("%s is %s.", self._name, "up" if is_up else "down or gone")


def _link_state(name: str) -> tuple[int, bool]:
    """The interface's index, 0 if there is none, and whether it is up with a carrier."""
    try:
        index = socket.if_nametoindex(name)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
            answer = fcntl.ioctl(asker, _GET_FLAGS, struct.pack("16s24x", name.encode()))
    except (OSError, ValueError):
        return 0, False
    (flags,) = struct.unpack_from("H", answer, 16)
    return index, flags & _UP_AND_RUNNING == _UP_AND_RUNNING
