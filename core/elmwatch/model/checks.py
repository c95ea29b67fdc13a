"""Kernels trust their indices, so each part of a model checks itself when it is made."""

import numpy as np

LARGEST = 1e20  # sums of numbers below this stay finite in float32


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_moderate(what: str, *numbers: np.ndarray | float) -> None:
    for values in numbers:
        require(np.all(np.abs(values) < LARGEST), f"{what} must be finite")


def require_records(what: str, records: np.ndarray, dtype: np.dtype) -> None:
    require(records.dtype == dtype and records.ndim == 1, f"{what} have the wrong type or shape")


def require_names(what: str, names: tuple[str, ...]) -> None:
    require(all(isinstance(name, str) for name in names), f"{what} must be text")
    require(len(set(names)) == len(names), f"{what} must differ")


def as_matrix(values: np.ndarray, height: int) -> np.ndarray:
    """The array as kernels take it: contiguous float32 of shape (height, rows)."""
    values = np.ascontiguousarray(values, np.float32)
    if values.ndim != 2 or len(values) != height:
        raise ValueError(f"expected an array of shape ({height}, rows), not {values.shape}")
    return values
