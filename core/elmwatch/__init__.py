"""Network intrusion detection: `detect` finds incidents, and `flows` meters flow features.

    capture ─ meter ─┐
    tables ─ records ┴─ context ─ model ─ incidents

Batches of columns go all the way from left to right; `pipeline` joins the stages.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elmwatch.detection import detect
    from elmwatch.errors import InputError
    from elmwatch.incidents.incident import Incident
    from elmwatch.meter.export import flows

__all__ = ["Incident", "InputError", "detect", "flows"]

_HOMES = {
    "detect": "detection",
    "flows": "meter.export",
    "Incident": "incidents.incident",
    "InputError": "errors",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, as numba and polars each take a good part of a second."""
    if name not in _HOMES:
        raise AttributeError(f"module 'elmwatch' has no attribute {name!r}")
    return getattr(import_module(f"elmwatch.{_HOMES[name]}"), name)
