"""What became of each packet that a file or an interface offered."""

from dataclasses import dataclass

import numpy as np

# The decoder's answers, which also index a tally.
PROCESSED, IGNORED, MALFORMED = range(3)


@dataclass
class Counts:
    """`offered` is the sum of the others."""

    offered: int = 0
    processed: int = 0
    ignored: int = 0  # not IP, such as ARP
    malformed: int = 0
    dropped: int = 0  # by the kernel, before we could read them

    def add(self, tally: np.ndarray, dropped: int = 0) -> None:
        processed, ignored, malformed = tally.tolist()
        self.processed += processed
        self.ignored += ignored
        self.malformed += malformed
        self.dropped += dropped
        self.offered += processed + ignored + malformed + dropped


def new_tally() -> np.ndarray:
    return np.zeros(3, np.int64)
