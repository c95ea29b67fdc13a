"""A table's bytes, from a path, standard input, a stream or memory, in blocks of whole lines."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np

from elmwatch.errors import InputError

Readable: TypeAlias = str | Path | bytes | BinaryIO

HEAD_SIZE = 1 << 19
BLOCK_SIZE = 1 << 23
LONGEST_TEXT = 1 << 26  # of one line or one JSON document, which must be held whole
LINE = "#line"  # a column that readers add, for messages

_GZIP_MAGIC = b"\x1f\x8b"


class TooLarge(InputError):
    """The input is past a stated limit."""


class Source:
    """Undoes gzip. A file or bytes can be read again and again; a pipe or a stream only once."""

    def __init__(self, readable: Readable, max_bytes: int | None = None) -> None:
        self._readable = sys.stdin.buffer if readable == "-" else readable
        self._max_bytes = max_bytes
        self.name = _name(readable)
        self.path: Path | None = None  # set when a file holds the very bytes that are read
        self._unread: Generator[bytes, None, None] | None = self._read()
        self.head = next(self._unread, b"")
        self._repeatable = isinstance(readable, bytes) or _is_file(self._readable)
        if self._repeatable:
            self._unread.close()  # there may be thousands of rotated logs, each waiting its turn

    def chunks(self) -> Iterator[bytes]:
        if self._repeatable:
            return self._read()
        if self._unread is None:
            raise InputError(f"{self.name} can be read only once. Save it to a file.")
        unread, self._unread = self._unread, None
        return chain([self.head], unread)

    def blocks(self) -> Iterator[bytes]:
        """Whole lines that end in a line feed, but for the very last."""
        return self._whole_lines(self.chunks())

    def first_lines(self) -> bytes:
        """The first of the blocks; or its start, if the first line is longer than the head."""
        return next(self._whole_lines(iter([self.head])), b"")

    def _whole_lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        carriage_returns = b"\n" not in self.head.rstrip() and b"\r" in self.head.rstrip()
        rest = b""
        for number, chunk in enumerate(chunks):
            if number == 0:
                chunk = chunk.removeprefix(codecs.BOM_UTF8)
            if carriage_returns:
                chunk = chunk.replace(b"\r", b"\n")
            is_all = number == 0 and len(self.head) < HEAD_SIZE
            if end := len(chunk) if is_all else chunk.rfind(b"\n") + 1:
                yield b"".join((rest, memoryview(chunk)[:end]))
                rest = b""
            rest += chunk[end:]
            if len(rest) > LONGEST_TEXT:
                raise TooLarge(
                    f"{self.name} has a line of over {LONGEST_TEXT >> 20} MiB. "
                    "Give one row on each line."
                )
        if rest:
            yield rest

    def _read(self) -> Generator[bytes, None, None]:
        with ExitStack() as stack:
            stream = self._open(stack)
            size, total = HEAD_SIZE, 0
            try:
                while chunk := stream.read(size):
                    size, total = BLOCK_SIZE, total + len(chunk)
                    if self._max_bytes is not None and total > self._max_bytes:
                        raise TooLarge(
                            f"{self.name} unpacks to over {self._max_bytes:,} bytes. Split it."
                        )
                    yield chunk
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(
                    f"{self.name} is a damaged or cut-off gzip file ({error}). Copy it again."
                ) from None

    def _open(self, stack: ExitStack) -> io.BufferedIOBase:
        stream = self._readable
        if isinstance(stream, bytes):
            stream = io.BytesIO(stream)
        elif isinstance(stream, str | Path):
            stream = stack.enter_context(Path(stream).open("rb"))  # noqa: SIM115
        buffered = io.BufferedReader(stream)  # type: ignore[type-var]
        stack.callback(lambda: stream.closed or buffered.detach())  # a caller's stream stays open
        if buffered.peek(2).startswith(_GZIP_MAGIC):
            return stack.enter_context(gzip.GzipFile(fileobj=buffered))
        if isinstance(self._readable, str | Path) and _is_file(self._readable):
            self.path = Path(self._readable).resolve()
        return buffered


def count_bytes(block: bytes, byte: str) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


def _is_file(readable: Readable) -> bool:
    return isinstance(readable, str | Path) and Path(readable).is_file()


def _name(readable: Readable) -> str:
    if isinstance(readable, str | Path):
        return "Standard input" if readable == "-" else str(readable)
    name = getattr(readable, "name", None)
    return name if isinstance(name, str) else "The input"
