"""Runs one stage of the pipeline on its own thread. Kernels release the GIL, so stages overlap."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Batch = TypeVar("Batch")


def ahead(batches: Iterable[Batch], depth: int = 8) -> Iterator[Batch]:
    """The same batches in the same order, made up to `depth` before they are asked for."""
    source, worker = iter(batches), ThreadPoolExecutor(1)
    try:
        coming = deque(worker.submit(next, source, None) for _ in range(depth))
        while (batch := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, source, None))
            yield batch
    finally:
        worker.shutdown(wait=False, cancel_futures=True)
