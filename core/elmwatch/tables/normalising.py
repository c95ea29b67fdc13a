"""What is done to a dialect's values before a model sees them, in training and in serving alike.

A rule takes arrays or plain numbers, so that a batch and a single record share it.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from elmwatch.compiled import kernel


class Rule(NamedTuple):
    sources: tuple[str, ...]
    function: Callable[..., Any]


def _tcp_only(column: str) -> Rule:
    """Outside TCP, whose window is then -1, the 2017 meter wrote some other flow's header size."""
    return Rule((column, "fwd_init_window"), lambda size, window: size * (window != -1))


def _needs_duration(column: str) -> Rule:
    """With no time to divide by, earlier builds write Infinity or NaN, and later ones -1."""
    return Rule((column, "flow_duration"), lambda rate, time: np.where(time == 0, -1.0, rate))


def _blank_is_zero(column: str) -> Rule:
    """The 49-column files of one of the two days leave blank what the others give as 0."""
    return Rule((column,), lambda count: np.fmax(count, 0.0))


def _packet_rate(sent: Any, received: Any, seconds: Any) -> Any:
    """The one input that the 45-column files have and the 49-column ones lack."""
    return (sent + received - 1) * (seconds > 0) / (seconds + (seconds == 0))


_RULES = {
    "cicids2017": {
        name: _tcp_only(name)
        for name in ("fwd_header_length", "bwd_header_length", "fwd_header_min")
    },
    "corrected": {
        name: _needs_duration(name) for name in ("flow_bytes_per_s", "flow_packets_per_s")
    },
    "unsw-nb15": {
        **{
            name: _blank_is_zero(name)
            for name in ("ct_flw_http_mthd", "is_ftp_login", "ct_ftp_cmd")
        },
        "rate": Rule(("spkts", "dpkts", "dur"), _packet_rate),
    },
}


def rules_for(dialect: str, columns: Iterable[str] | None = None) -> Mapping[str, Rule]:
    rules = _RULES.get(dialect, {})
    return rules if columns is None else {name: rules[name] for name in columns if name in rules}


def source_columns(dialect: str, columns: Iterable[str]) -> list[str]:
    """The columns that a table must have for these to be made."""
    rules = rules_for(dialect)
    sources = (rules[name].sources if name in rules else (name,) for name in columns)
    return list(dict.fromkeys(name for names in sources for name in names))


def apply_rules(frame: pl.DataFrame, dialect: str, columns: Iterable[str]) -> pl.DataFrame:
    with np.errstate(all="ignore"):
        made = [
            pl.Series(name, function(*(frame[s].cast(pl.Float64).to_numpy() for s in sources)))
            for name, (sources, function) in rules_for(dialect, columns).items()
        ]
    return frame.with_columns(made) if made else frame


def match_precision(values: np.ndarray, dialect: str) -> None:
    """Rounds contiguous float32 values in place, as coarsely as the dialect's files ever do.

    Most days of CICIDS2017 keep three digits of values from ten million up. Monday, which has no
    attacks, keeps all: a model would learn the day from that.
    """
    if dialect == "cicids2017":
        _keep_three_digits(values.reshape(-1))


@kernel
def _keep_three_digits(values: np.ndarray) -> None:
    for index in range(len(values)):
        size = abs(values[index])
        if 1e7 <= size < np.inf:
            step = 1e5
            while size >= 1000 * step:
                step *= 10
            values[index] = np.copysign(np.floor(size / step + 0.5) * step, values[index])
