"""What the worker process does with an uploaded capture. It imports nothing of the web server."""

import gzip
import io
import logging
import math
import os
import signal
import zlib
from dataclasses import asdict, dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import IO, Any

from elmwatch.capture.files import CaptureFiles
from elmwatch.errors import InputError
from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import load_bundle
from elmwatch.pipeline import PacketDetector

IDLE_SECONDS = 60
NICENESS = 10  # when cores are short, the sensor goes first


class CaptureTooLarge(InputError):
    pass


@dataclass
class Findings:
    incidents: list[Incident]
    packets: dict[str, int]
    warnings: list[str]


def judge_upload(capture: Path, model: Path, most_bytes: int, seconds: float) -> Findings:
    # The alarm ends this process: one that overruns after its parent was killed, and an idle one,
    # whose memory is better given back.
    signal.alarm(math.ceil(seconds) + IDLE_SECONDS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer
    os.nice(max(0, NICENESS - os.nice(0)))
    warnings = BufferingHandler(capacity=1000)
    logging.basicConfig(handlers=[warnings], force=True)
    try:
        detector = PacketDetector(load_bundle(model))
        with capture.open("rb") as file:
            is_gzip = file.peek(1).startswith(b"\x1f\x8b")
            files = CaptureFiles(
                io.BufferedReader(_Unpacked(file, most_bytes)) if is_gzip else file
            )
            incidents = detector.run(files)
    finally:
        signal.alarm(IDLE_SECONDS)
    messages = [record.getMessage() for record in warnings.buffer]
    return Findings(incidents, asdict(files.counts), messages)


class _Unpacked(io.RawIOBase):
    """A gzipped file's content, up to a limit: it can be a thousand times the upload's size."""

    def __init__(self, file: IO[bytes], most_bytes: int) -> None:
        self._content = gzip.GzipFile(fileobj=file)
        self._most_bytes = most_bytes
        try:
            start = self._content.peek(1)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("The input is not a capture: it is a damaged gzip file.") from None
        if start.startswith(b"\x1f"):
            raise InputError("The capture is gzipped twice. Unpack it once, and send that.")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._content.readinto1(buffer)
        if self._content.tell() > self._most_bytes:
            raise CaptureTooLarge(
                f"Unpacked, the capture is over the limit of {self._most_bytes:,} bytes. "
                "Use `elmwatch detect`, or raise max_capture_bytes."
            )
        return size
