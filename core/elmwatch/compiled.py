"""How functions are compiled: `kernel` for those Python calls, `helper` for those kernels call."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])
Record: TypeAlias = Any  # one element of a structured array, with its fields as attributes

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from elmwatch\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while it runs."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile into each kernel that calls it. It cannot allocate arrays.

    Without numba's runtime, passing an array costs no atomic reference count.
    """
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


class _KernelCache(FunctionCache):
    """numba's cache, which alone would miss a change to a helper in another file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source = Path(function.__code__.co_filename)
        self._cache_file._source_stamp = (_digest(source), os.environ.get("NUMBA_BOUNDSCHECK"))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler, which machine code has no need of.
        rtsys.initialize(target_context)
        machine_code = self._load_overload(sig, target_context)
        if machine_code is None:
            _announce_compilation()
        return machine_code


@cache
def _digest(source: Path) -> bytes:
    """A hash of a module and of every module of ours that it imports from."""
    text = source.read_text(encoding="utf-8")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text))
    parts = [_digest(path) for path in imported if path.exists()]
    return hashlib.sha256(text.encode() + b"".join(parts)).digest()


@cache
def _announce_compilation() -> None:
    log.warning("Compiling kernels for this machine. Later runs start without this wait.")
