"""Incidents in whole files: captures or flow logs, told apart by their content."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from elmwatch.capture.files import CaptureFiles, is_capture
from elmwatch.capture.stream import Source, listed
from elmwatch.errors import InputError
from elmwatch.incidents.grouping import Grouping
from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle, load_bundle
from elmwatch.pipeline import LIVE, RECORDS, PacketDetector, RecordDetector, latest

_HEAD_SIZE = 4096


def detect(sources: Source | Iterable[Source], model: str | Path | None = None) -> list[Incident]:
    """The incidents in captures or in flow logs, in the order in which they were raised.

    Sources are paths, "-" for standard input, or binary files, and are read as one stream. The
    model is a shipped name or a path: by default `live` for captures and `records` for logs.
    """
    with ExitStack() as stack:
        files = [_looked_into(source, stack) for source in listed(sources)]
        kinds = set(map(_is_capture, files)) - {None}
        if len(kinds) > 1:
            raise InputError("Some files are captures and some are not. Give one kind at a time.")
        if False not in kinds:
            return PacketDetector(load_bundle(model or LIVE)).run(CaptureFiles(files))
        return _in_flow_logs(files, load_bundle(model or RECORDS))


def _in_flow_logs(files: list[Any], bundle: Bundle) -> list[Incident]:
    from elmwatch.prediction.rows import place_table
    from elmwatch.records.ordering import views_by_start

    logs = (_open_flow_log(file, bundle) for file in files)
    if bundle.dialect == RECORDS:
        return RecordDetector(bundle).run(views_by_start(logs))
    grouping = Grouping(bundle)
    batches = (placed for log in logs for placed in place_table(bundle, log))
    return latest(incident for placed in batches for incident in grouping.add(*placed))


def _open_flow_log(file: Any, bundle: Bundle) -> Any:
    from elmwatch.prediction.routing import require_fit
    from elmwatch.records.fields import require_flow_log
    from elmwatch.tables.reading import open_table

    try:
        table = open_table(file)
        require_flow_log(table.header, table.name)
    except InputError as error:
        raise InputError(f"Not a capture (pcap or pcapng), nor a flow log: {error}") from None
    require_fit(bundle, table.header, table.name)
    return table


def _is_capture(file: Any) -> bool | None:
    """None for an empty file, as the newest of a rotation often is."""
    if isinstance(file, _Stream):
        return is_capture(io.BytesIO(file.head)) if file.head else None
    return is_capture(file) if file.stat().st_size else None


def _looked_into(source: Any, stack: ExitStack) -> Any:
    """A path that can be opened twice, or else a stream whose first bytes are at hand."""
    if not isinstance(source, str | os.PathLike):
        return _Stream(source)
    if os.fspath(source) == "-":
        return _Stream(sys.stdin.buffer)
    path = Path(source)
    return path if path.is_file() else _Stream(stack.enter_context(path.open("rb")))


class _Stream(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self.head = stream.read(_HEAD_SIZE)
        self._parts: tuple[Any, Any] = io.BytesIO(self.head), stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._parts[0].readinto(buffer) or self._parts[1].readinto(buffer))
