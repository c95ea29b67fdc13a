"""Fitting the encoding, on training rows only."""

from collections.abc import Mapping, Sequence

import numpy as np

from elmwatch.model.encoding import FEATURE, NUMBER, Encoding

SCALINGS = ("log", "standard", "minmax")  # log is a signed log1p, and then standard

MAX_INDICATORS = 32  # for one column: its commonest categories
_SMALLEST_SPREAD = 1e-12


def fit_encoding(
    inputs: np.ndarray,
    columns: Sequence[str],
    categories: Mapping[str, tuple[str, ...]] | None = None,
    scaling: str = "log",
    rows: np.ndarray | slice = slice(None),
) -> Encoding:
    """Fits on some rows of inputs shaped (columns, rows). A constant column gets no feature."""
    categories = categories or {}
    features = []
    for index, name in enumerate(columns):
        values = inputs[index, rows]
        unscaled = _indicators(values) if name in categories else _number(values, scaling)
        for feature in unscaled:
            alone = Encoding((name,), {name: categories.get(name, ())}, feature)
            _set_scale(feature, alone.encode(values[None])[0], scaling)
            feature["column"] = index
            features.append(feature)
    fitted = np.concatenate([np.empty(0, FEATURE), *features])
    return Encoding(tuple(columns), categories, fitted[fitted["scale"] > 0])


def usual_values(inputs: np.ndarray, encoding: Encoding, rows: np.ndarray) -> dict[str, float]:
    """The median of each column of numbers over the given rows."""
    return {
        name: _median(values[rows])
        for name, values in zip(encoding.columns, inputs, strict=True)
        if name not in encoding.categories
    }


def _median(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)]
    return float(np.quantile(finite, 0.5, method="lower")) if len(finite) else 0.0


def _number(values: np.ndarray, scaling: str) -> list[np.ndarray]:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return []
    limits = _median(finite), finite.min(), finite.max()
    return [np.array([(0, NUMBER, scaling == "log", *limits, 0, 1)], FEATURE)]


def _indicators(codes: np.ndarray) -> list[np.ndarray]:
    counts = np.bincount(codes[codes >= 0].astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[:MAX_INDICATORS]
    return [np.array([(0, code, 0, 0, 0, 1, 0, 1)], FEATURE) for code in sorted(commonest)]


def _set_scale(feature: np.ndarray, values: np.ndarray, scaling: str) -> None:
    values = values.astype(np.float64)
    if scaling == "minmax" or feature["category"][0] != NUMBER:  # indicators stay 0 or 1
        shift, spread = values.min(), np.ptp(values)
    else:
        shift, spread = values.mean(), values.std()
    feature["shift"], feature["scale"] = shift, 1 / spread if spread > _SMALLEST_SPREAD else 0
