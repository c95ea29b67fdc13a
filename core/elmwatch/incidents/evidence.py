"""An incident in words: what was seen, and which inputs made the node fire."""

from collections.abc import Mapping

import numpy as np

from elmwatch.context.inputs import MEANINGS
from elmwatch.incidents.book import BY_SOURCE, BY_TARGET
from elmwatch.incidents.incident import Check, Reason
from elmwatch.model.bundle import Bundle
from elmwatch.tables.columns import COLUMNS
from elmwatch.view import SECOND

_REASONS = 4


def summary(tally: Mapping[str, int]) -> str:
    """Such as "1,000 ports in 4 s, 99% unanswered"."""
    flows, ports, members = tally["flows"], tally["ports"], tally["members"]
    words = f"{ports:,} ports" if ports > 9 else f"{flows:,} flow{'s' * (flows > 1)}"
    if tally["by"] == BY_TARGET:
        words += f" from {members:,} sources"
    elif tally["by"] == BY_SOURCE:
        words += f" {'on' if ports > 9 else 'to'} {members:,} hosts"
    words += f" in {_span((tally['last_seen'] - tally['first_seen']) / SECOND)}"
    if 2 * tally["unanswered"] > flows:
        return f"{words}, {100 * tally['unanswered'] // flows}% unanswered"
    if 2 * tally["fruitless"] > flows:
        return f"{words}, {100 * tally['fruitless'] // flows}% with no data in reply"
    return f"{words}, {tally['packets'] // flows:,} packets each"


def reasons(bundle: Bundle, node: int, inputs: np.ndarray) -> tuple[Reason, ...]:
    """The inputs of one row that raise the node's score most above that of a usual row.

    Inputs stand in for each other, so each is tried at several points on the way between the two.
    """
    usual = np.array(
        [bundle.usual.get(name, x) for name, x in zip(bundle.columns, inputs, strict=True)]
    )
    shares = np.linspace(0, 1, 32)[:, None]
    # A fixed draw: the same incident always gets the same reasons.
    mixes = np.where(np.random.default_rng(0).random((32, len(inputs))) < shares, inputs, usual)
    alone = np.eye(len(inputs), dtype=bool)[:, None]
    rows = np.stack([np.where(alone, inputs, mixes), np.where(alone, usual, mixes)])
    scores = bundle.scores(rows.reshape(-1, len(inputs)).T, slice(node, node + 1))
    gains = np.subtract(*scores.reshape(rows.shape[:3])).mean(axis=1)
    return tuple(
        Reason(
            bundle.columns[i],
            _meaning(bundle.columns[i], bundle.dialect),
            _plain(inputs[i]),
            _plain(usual[i]),
        )
        for i in np.argsort(-gains, kind="stable")[:_REASONS]
        if gains[i] > 0
    )


def walk(bundle: Bundle, node: int, inputs: np.ndarray) -> tuple[Check, ...]:
    scores = bundle.scores(inputs[:, None], slice(node + 1))[:, 0]
    return tuple(
        Check(check.attack_type, _plain(score), _plain(check.threshold))
        for check, score in zip(bundle.nodes, scores, strict=False)
    )


def _meaning(column: str, dialect: str) -> str:
    """A flow's own inputs and CICFlowMeter's columns have some names in common."""
    if dialect in ("live", "records"):
        return MEANINGS[column]
    return COLUMNS[column].meaning if column in COLUMNS else column


def _plain(value: float) -> float:
    """Rounded for reading, and finite for JSON."""
    return round(float(np.nan_to_num(np.float32(value))), 3)


def _span(seconds: float) -> str:
    if seconds < 1:
        return "under 1 s"
    return f"{seconds:.0f} s" if seconds < 180 else f"{seconds / 60:,.0f} min"
