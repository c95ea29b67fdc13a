"""A capture's flows as a table under a dialect's own header."""

import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from elmwatch.ahead import ahead
from elmwatch.capture.files import CaptureFiles
from elmwatch.capture.stream import Source
from elmwatch.meter import MAX_FLOWS
from elmwatch.meter.features import DIALECTS, feature_frame
from elmwatch.meter.rows import RowMeter
from elmwatch.meter.statistics import STATISTICS
from elmwatch.tables.columns import HEADERS

_NO_LABEL = {"corrected": "NeedManualLabel", "cicids2017": "No Label"}
_COPY_SUFFIX = ".1"  # a frame's names must differ; this is how pandas reads the repeated one

log = logging.getLogger(__name__)


def flows(
    captures: Source | Iterable[Source], dialect: str = "corrected", max_flows: int = MAX_FLOWS
) -> pl.DataFrame:
    """A row of CICFlowMeter features for each flow, in order of start."""
    return pl.concat(FlowExport(captures, dialect, max_flows))


class FlowExport:
    """Rows in batches, to be iterated or written once. There is always a first batch."""

    def __init__(self, captures: Source | Iterable[Source], dialect: str, max_flows: int) -> None:
        self._files, self._dialect = CaptureFiles(captures), dialect
        self._capacity = 1 << (max_flows - 1).bit_length()
        self._meter = RowMeter(dialect, self._capacity, patience=math.inf)
        self._header = {name: HEADERS[dialect][name] for name in [*DIALECTS[dialect], "label"]}
        self._no_rows = self._renamed(feature_frame(np.empty(0, STATISTICS), dialect))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        frames = map(self._renamed, ahead(self._frames(), depth=2))
        yield next(frames, self._no_rows)
        yield from frames
        self._warn_of_losses()

    def write_csv(self, file: IO[bytes]) -> None:
        header = f"{','.join(self._header.values())}\n".encode()
        for frame in self:
            file.write(header)  # not before the first frame, so that a bad input writes nothing
            header = b""
            if self._dialect == "cicids2017":
                rates = pl.col(self._header["flow_bytes_per_s"], self._header["flow_packets_per_s"])
                frame = frame.with_columns(rates.cast(pl.String).replace("inf", "Infinity"))
            frame.write_csv(file, include_header=False, datetime_format="%F %T%.f")

    def write_parquet(self, path: Path) -> None:
        rows = register_io_source(lambda *_: iter(self), schema=self._no_rows.schema)
        rows.sink_parquet(path, row_group_size=1 << 16)

    def _frames(self) -> Iterator[pl.DataFrame]:
        for packets in ahead(self._files):
            yield from self._meter.add(packets)
        yield from self._meter.finish()

    def _renamed(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = frame.with_columns(label=pl.lit(_NO_LABEL[self._dialect]))
        frame.columns = [
            cell + _COPY_SUFFIX * name.endswith("_copy") for name, cell in self._header.items()
        ]
        return frame

    def _warn_of_losses(self) -> None:
        if malformed := self._files.counts.malformed:
            log.warning("Malformed packets that were skipped: %s.", f"{malformed:,}")
        if evicted := self._meter.counts()["evicted_flows"]:
            log.warning(
                "More than %s flows began within 120 s, so %s were written early, and any later "
                "packets of theirs are in further rows. Raise --max-flows to keep them whole.",
                f"{self._capacity:,}",
                f"{evicted:,}",
            )
