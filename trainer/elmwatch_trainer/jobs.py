"""Independent jobs, spread by joblib over this machine's cores or over a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from elmwatch.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

PATIENCE = 10  # seconds to wait for a scheduler, and then for its first worker

# Gives the joblib backend for some shared data. Threads will do: numpy and kernels free the GIL.
_backend: ContextVar[Callable[[Any], Any]] = ContextVar("backend", default=lambda _: "threading")


def run_jobs(
    function: Callable[[Shared, Task], Outcome],
    tasks: Sequence[Task],
    shared: Shared,
    description: str,
) -> list[Outcome]:
    """`function(shared, task)` for each task, in order. `shared` goes to each worker once."""
    console = Console(stderr=True)
    with parallel_config(_backend.get()(shared)), threadpool_limits(1):
        parallel = Parallel(n_jobs=-1, batch_size=1, return_as="generator")
        outcomes = parallel(delayed(_on_one_thread)(function, shared, task) for task in tasks)
        quiet = not console.is_terminal
        return list(track(outcomes, description, len(tasks), console=console, disable=quiet))


def _on_one_thread(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    # BLAS rounds differently with more threads, and the bundle must not depend on where it is made.
    threadpool_limits(1)
    return function(*arguments)


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Send the jobs that are run inside this block to a Dask scheduler, if one is given."""
    if address is None:
        yield
        return
    client, backends = _connect(address), {}

    def backend_holding(shared: Any) -> Any:
        if id(shared) not in backends:  # the backend keeps the data alive, and so its id unique
            with parallel_config("dask", client=client, scatter=[shared]) as settings:
                backends[id(shared)] = settings["backend"]
        return backends[id(shared)]

    token = _backend.set(backend_holding)
    try:
        yield
    except CancelledError as error:
        raise InputError(
            f"The Dask cluster at {address} lost its scheduler or every worker that held the data. "
            "Bring it back and run the command again."
        ) from error
    finally:
        _backend.reset(token)
        client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'elmwatch[cluster]'") from error
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Start one with `dask scheduler`, or leave out --scheduler to work on this machine."
        ) from error
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError as error:
        client.close()
        raise InputError(
            f"The Dask scheduler has no workers. Start some with `dask worker {address}`."
        ) from error
    return client
