"""One detector for all the requests that a bundle judges."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from elmwatch.incidents.grouping import Grouping
from elmwatch.model.bundle import Bundle
from elmwatch.pipeline import RECORDS, RecordDetector

_TURN_ROWS = 2048  # about a millisecond of a detector's time


class SharedDetector:
    """Threads take turns, so a large batch that is added by `turns` never stalls a small one."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._detector: Any = None
        self._door, self._room = threading.Lock(), threading.Lock()

    def add(self, *arrays: np.ndarray) -> Any:
        """As `RecordDetector.add`, or for a table bundle `Grouping.add`."""
        # Whoever waits holds the door, so a thread that has just left cannot push in again.
        with self._door:
            self._room.acquire()
        try:
            if self._detector is None:
                kind = RecordDetector if self.bundle.dialect == RECORDS else Grouping
                self._detector = kind(self.bundle)
            return self._detector.add(*arrays)
        finally:
            self._room.release()


def turns(rows: int) -> Iterator[slice]:
    return (slice(first, first + _TURN_ROWS) for first in range(0, rows, _TURN_ROWS))
