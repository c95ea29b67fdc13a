"""A capture's bytes, from a path, a pipe or an open file, with gzip undone."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from elmwatch.capture.pcapng import LARGEST_BLOCK

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

_READ_SIZE = 1 << 20  # small enough to be in the processor's cache still when it is decoded
_GZIP_FAULTS = (EOFError, zlib.error, gzip.BadGzipFile)


class Window:
    """The bytes that were read from a stream and not yet decoded."""

    def __init__(self, stream: io.BufferedIOBase, start: bytes) -> None:
        self._stream = stream
        # Pages beyond the first read's are touched only if a record needs them.
        self._buffer = np.empty(LARGEST_BLOCK + _READ_SIZE, np.uint8)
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


def listed(sources: Any) -> list[Any]:
    """One source or many, as a list."""
    is_one = isinstance(sources, str | os.PathLike) or hasattr(sources, "read")
    return [sources] if is_one else list(sources)


@contextmanager
def opened(source: Any) -> Iterator[io.BufferedIOBase]:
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


def read_magic(stream: io.BufferedIOBase) -> bytes:
    try:
        return stream.read(4)
    except _GZIP_FAULTS:
        return b"?"


def name_of(source: Source) -> str:
    if source == "-":
        return "Standard input"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The input"
