"""From a table's raw columns to the scaled features that neurons read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from elmwatch.compiled import Record, helper, kernel
from elmwatch.errors import InputError
from elmwatch.model.checks import (
    as_matrix,
    require,
    require_names,
    require_records,
)

if TYPE_CHECKING:
    import polars

NUMBER = -1  # the category of a feature that is no category's indicator
UNSEEN = -1.0  # the input for a category that training did not meet

FEATURE = np.dtype(
    [
        ("column", "<i4"),
        ("category", "<i4"),  # the feature is 1 where the column holds this code, and else 0
        ("logarithmic", "<i4"),
        ("fill", "<f4"),  # stands in for a missing value
        ("low", "<f4"),  # values are held to the range of training, infinities too
        ("high", "<f4"),
        ("shift", "<f4"),
        ("scale", "<f4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Encoding:
    """Inputs have one number for each column: for a column of text, its place in `categories`."""

    columns: tuple[str, ...]
    categories: Mapping[str, tuple[str, ...]]  # in lower case
    features: np.ndarray

    def __post_init__(self) -> None:
        require_names("column names", self.columns)
        require(set(self.categories) <= set(self.columns), "categories must belong to columns")
        for names in self.categories.values():
            require_names("categories", names)
        require_records("features", self.features, FEATURE)
        for column, category, _, *numbers in self.features.tolist():
            require(0 <= column < len(self.columns), "a feature reads a column that is not there")
            known = len(self.categories.get(self.columns[column], ()))
            require(NUMBER <= category < known, "a feature names a category that is not there")
            require(np.isfinite(numbers).all(), "the limits and scale of a feature must be finite")

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        def name(column: str, category: int) -> str:
            return column if category == NUMBER else f"{column}={self.categories[column][category]}"

        pairs = self.features[["column", "category"]].tolist()
        return tuple(name(self.columns[column], category) for column, category in pairs)

    def encode(self, inputs: np.ndarray) -> np.ndarray:
        """Inputs of shape (columns, rows) -> features of shape (features, rows)."""
        inputs = as_matrix(inputs, len(self.columns))
        encoded = np.empty((len(self.features), inputs.shape[1]), np.float32)
        _encode(self.features, inputs, encoded)
        return encoded

    def inputs_from_frame(self, frame: "polars.DataFrame") -> np.ndarray:
        self._require_columns(frame.schema)
        inputs = np.empty((len(self.columns), frame.height), np.float32)
        for values, name in zip(inputs, self.columns, strict=True):
            values[:] = column_inputs(frame[name], self.categories.get(name))
        return inputs

    def inputs_from_record(self, record: Mapping[str, Any]) -> np.ndarray:
        """One row, of shape (columns, 1). None is a missing value; an absent field is an error."""
        self._require_columns(record)
        numbers = []
        for name in self.columns:
            value = record[name]
            if name in self._codes:
                category = None if value is None else str(value).strip().lower()
                value = self._codes[name].get(category, UNSEEN)
            try:
                numbers.append(np.nan if value is None else float(value))
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"{name} must be a number, not {value!r:.40}.") from None
        with np.errstate(over="ignore"):
            return np.array(numbers, np.float32).reshape(-1, 1)

    @cached_property
    def _codes(self) -> dict[str, dict[str | None, int]]:
        return {
            column: {name: code for code, name in enumerate(names)}
            for column, names in self.categories.items()
        }

    def _require_columns(self, present: Mapping[str, Any]) -> None:
        if absent := [name for name in self.columns if name not in present]:
            more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
            raise InputError(
                f"The rows lack columns that the model reads: {', '.join(absent[:5])}{more}. "
                "Add them, or name a model that was trained on rows like these."
            )


def column_inputs(column: "polars.Series", categories: tuple[str, ...] | None) -> np.ndarray:
    """One column of a frame as inputs: its numbers, or the codes of its categories."""
    import polars as pl

    if categories is not None:
        codes = range(len(categories))
        column = category_names(column).replace_strict(categories, codes, default=int(UNSEEN))
    numbers = column.cast(pl.Float32, strict=False)
    if numbers.null_count() > column.null_count():
        example = column.filter(numbers.is_null() & column.is_not_null())[0]
        raise InputError(f"{column.name} must be a number, not {example!r:.40}.")
    return numbers.to_numpy()


def category_names(column: "polars.Series") -> "polars.Series":
    return column.cast(str).str.strip_chars().str.to_lowercase()


@helper
def _signed_log1p(value: np.float32) -> np.float32:
    """sign(x) ln(1 + |x|) to float32's precision. Unlike the C library's, it vectorises."""
    one, size = np.float32(1), abs(value)
    # 1 + |x| = 2^exponent (1 + rest), with 1 + rest between sqrt(1/2) and sqrt(2).
    bits = np.float32(one + size).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23
    rest = np.int32(bits - (exponent << 23)).view(np.float32) - one if exponent else size
    # ln(1 + rest) = 2 atanh(ratio), whose series is short for so small a ratio.
    ratio = rest / (np.float32(2) + rest)
    square = ratio * ratio
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    logarithm = np.float32(np.int32(exponent)) * np.float32(np.log(2))
    return np.copysign(logarithm + ratio * (np.float32(2) + square * series), value)


@helper
def encode_feature(feature: Record, inputs: np.ndarray, encoded: np.ndarray) -> None:
    """Encodes a run of one column's inputs."""
    fill, low, high = feature.fill, feature.low, feature.high
    shift, scale, logarithmic = feature.shift, feature.scale, feature.logarithmic
    if feature.category != NUMBER:
        code = np.float32(feature.category)
        for row in range(len(inputs)):
            encoded[row] = (np.float32(inputs[row] == code) - shift) * scale
        return
    for row in range(len(inputs)):
        value = fill if np.isnan(inputs[row]) else inputs[row]
        value = low if value < low else high if value > high else value
        encoded[row] = ((_signed_log1p(value) if logarithmic else value) - shift) * scale


@kernel
def _encode(features: np.ndarray, inputs: np.ndarray, encoded: np.ndarray) -> None:
    for index, feature in enumerate(features):
        encode_feature(feature, inputs[feature.column], encoded[index])
