"""A Dask cluster as a joblib backend."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker
from joblib._dask import DaskDistributedBackend

from elmwatch.errors import InputError

PATIENCE = 10  # seconds to wait for a scheduler, and then for its first worker


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, super().effective_n_jobs(n_jobs))  # given 1, joblib would work here instead

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future:
        def report_failure(done: Future) -> None:
            # joblib is not told when the scheduler gives up on a job, and would wait for ever.
            if error := done.exception():
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(report_failure)
        return future


@contextmanager
def backends_at(address: str) -> Iterator[Callable[[Any], _Backend]]:
    """Gives a function from shared data to a backend whose workers all hold that data."""
    client, backends = _connect(address), {}

    def holding(shared: Any) -> _Backend:
        if id(shared) not in backends:  # the backend keeps the data alive, and so its id unique
            backends[id(shared)] = _Backend(client=client, scatter=[shared])
        return backends[id(shared)]

    try:
        yield holding
    except (CancelledError, KilledWorker) as error:
        raise InputError(
            f"The Dask cluster at {address} lost its scheduler or too many workers. "
            "See in their logs whether they ran out of memory, and run the command again."
        ) from error
    finally:
        client.close()


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler` and give "
            "its address as tcp://HOST:PORT, or leave out --scheduler to work on this machine."
        ) from error
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError as error:
        client.close()
        raise InputError(
            f"The Dask scheduler has no workers. Start some with `dask worker {address}`."
        ) from error
    return client
