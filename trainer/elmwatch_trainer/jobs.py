"""Independent jobs, spread by joblib over this machine's cores or over a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from elmwatch.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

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
    if not address:
        yield
        return
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. In the clone: pip install '.[cluster]'")
    from elmwatch_trainer.cluster import backends_at

    with backends_at(address) as backends:
        token = _backend.set(backends)
        try:
            yield
        finally:
            _backend.reset(token)
