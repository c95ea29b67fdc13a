"""CICFlowMeter rows. A row is final when its flow is 120 s old, so rows come in order of start."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from elmwatch.capture.packet import PACKET
from elmwatch.errors import InputError
from elmwatch.meter.cutting import meter_rows, new_rows
from elmwatch.meter.features import DIALECTS, feature_frame
from elmwatch.meter.table import (
    CAPACITY,
    KEYS,
    new_flow_table,
)
from elmwatch.view import SECOND

_NO_PACKETS = np.empty(0, PACKET)


class RowMeter:
    """Turns batches of packets into frames of rows in the canonical columns, in fixed memory.

    A frame costs the same for few rows as for many, so final rows wait for others, for up to
    `patience` microseconds of packet time.
    """

    def __init__(
        self, dialect: str = "corrected", capacity: int = CAPACITY, patience: float = SECOND
    ) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"There is no dialect {dialect!r}. Use {' or '.join(DIALECTS)}.")
        self._dialect, self._patience = dialect, patience
        self._table = new_flow_table(capacity)
        self._rows = new_rows(dialect == "cicids2017", capacity)
        self._state = self._rows.state[0]

    def add(self, packets: np.ndarray) -> Iterator[pl.DataFrame]:
        # The dialect rewrites packets. As raw bytes they copy ten times faster than by field.
        own = packets.view(f"V{PACKET.itemsize}").copy().view(PACKET)
        return self._run(own, 0, self._patience)

    def tick(self, now: int) -> Iterator[pl.DataFrame]:
        """Let time pass on a quiet link."""
        return self._run(_NO_PACKETS, now, 0)

    def finish(self) -> Iterator[pl.DataFrame]:
        """The rows of all the flows that are left."""
        self._state["hurried_below"] = self._table.state["newest"][0] + 1
        return self._run(_NO_PACKETS, 0, 0)

    def counts(self) -> dict[str, int]:
        flows = int(self._table.state["newest"][0])
        return {"flows": flows, "evicted_flows": int(self._state["evicted"])}

    def _run(self, packets: np.ndarray, now: int, patience: float) -> Iterator[pl.DataFrame]:
        keys, position, done = np.empty(len(packets), KEYS), -1, False
        while not done:
            position, done = meter_rows(self._table, self._rows, packets, keys, position, now)
            ready = self._state["ready"]
            waited = self._table.state["clock"][0] - self._state["ready_since"]
            if ready == len(self._rows.final) or (ready and waited >= patience):
                self._state["ready"] = 0
                yield feature_frame(self._rows.final[:ready], self._dialect)
