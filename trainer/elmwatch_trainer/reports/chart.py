"""The geometry of a convergence chart, in percent of the plot, for the templates to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]  # the points of each SVG polyline
    ticks: list[str]  # evenly spaced, from the top
    iterations: int


def chart(curves: Mapping[str, Sequence[float]], intervals: int = 4) -> Chart:
    values = np.concatenate(list(curves.values()))
    span = max(np.ptp(values), values.max() / 20, 0.001)  # a flat curve needs a scale too
    step = _round_up(span / intervals)
    low = np.floor(values.min() / step)
    high = max(np.ceil(values.max() / step), low + 1)
    decimals = max(0, -int(np.floor(np.log10(step))))

    def points(curve: Sequence[float]) -> str:
        across = np.linspace(0, 100, len(curve))
        down = 100 * (high - np.divide(curve, step)) / (high - low)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))

    return Chart(
        {name: points(curve) for name, curve in curves.items()},
        [f"{tick * step:.{decimals}f}" for tick in np.arange(high, low - 1, -1)],
        max(map(len, curves.values())) - 1,
    )


def _round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(size))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= size)
