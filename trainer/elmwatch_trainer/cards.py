"""A bundle in words and Markdown tables, for its model card and for the terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from elmwatch.model.bundle import Bundle

_METRICS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Detection rate",
    "specificity": "Specificity",
    "false_alarm_rate": "False alarms",
    "f1": "F1",
}
_LIMITS = (
    "Rows of any other dialect, or blocking traffic before it has been checked on your own.",
    "Proof that traffic is safe: an attack unlike those it was trained on may pass as benign.",
    "Probabilities: a score only says how far a row is past a node's threshold.",
)


def model_card(bundle: Bundle) -> str:
    facts = bundle.training
    parts = [
        f"# {_plain(bundle.name)}",
        f"An elmwatch bundle that judges rows of the `{bundle.dialect}` dialect. "
        + facts.get("about", ""),
        "## Do not use it for",
        _bullets([*facts.get("limits", ()), *_LIMITS]),
        "## Data and training",
        facts.get("credit", ""),
        _bullets(_method(facts)),
        "## Nodes, in order",
        node_table(bundle),
    ]
    scores = {"the test part": facts["test"]} if "test" in facts else {}
    for part, summary in (scores | facts.get("other_tests", {})).items():
        parts += [f"## Scores on {part}", score_table(summary)]
    for title, text in facts.get("sections", {}).items():
        parts += [f"## {title}", text]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def bundle_table(bundles: Iterable[Bundle]) -> str:
    rows = [(each.name, each.dialect, len(each.columns), len(each.nodes)) for each in bundles]
    return table([("Model", "Judges", "Columns", "Attack types"), *rows], escape=False)


def node_table(bundle: Bundle, escape: bool = True) -> str:
    header = "Order", "Attack", "Balanced accuracy", "Threshold", "Neurons", "Reads most"
    rows = [
        (
            *(place, node.attack_type, f"{node.accuracy:.2%}", f"{node.threshold:.3f}"),
            *(len(node.layer), ", ".join(bundle.columns_of(node)[:3])),
        )
        for place, node in enumerate(bundle.nodes, 1)
    ]
    return table([header, *rows], escape)


def score_table(summary: Mapping[str, Any], escape: bool = True) -> str:
    """Each class against all others, and then the hierarchy as a whole."""
    rows = [
        (name, f"{scores['support']:,}", *(f"{scores[metric]:.2%}" for metric in _METRICS))
        for name, scores in summary["per_class"].items()
        if scores["support"] or scores["false_alarm_rate"]
    ]
    return table([("Class", "Support", *_METRICS.values()), *rows], escape) + (
        f"\n\nWhole hierarchy: accuracy {summary['accuracy']:.2%}, "
        f"macro-F1 {summary['macro_f1']:.3f}, attacks flagged {summary['detection_rate']:.2%}, "
        f"false alarms {summary['false_alarm_rate']:.2%} of benign rows."
    )


def table(rows: Iterable[Sequence[object]], escape: bool = True) -> str:
    """Markdown with its columns lined up. The first row is the header."""
    cells = [[_plain(str(cell), escape) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _method(facts: Mapping[str, Any]) -> Iterable[str]:
    rows = facts["rows"]
    if "files" in facts:
        files = _plain(", ".join(facts["files"]))
        yield f"Files: {files}. {facts['duplicates']:,} duplicate rows were dropped."
    if "captures" in facts:
        yield f"{facts['captures']:,} captures from {facts['sources']:,} sources."
    validation = f"validated in {facts['folds']} folds"
    if facts["folds"] == 1:
        validation = f"{rows['validation']:,} to validate"
    test = f", and {rows['test']:,} to test, drawn at random by class" if "test" in rows else ""
    yield f"Split: {rows['training']:,} rows to train, {validation}{test}."
    yield f"Recipe: {facts['recipe']}, with seed {facts['seed']} and {facts['scaling']} scaling."
    for step, runs in (("Selection", facts["selection"]), ("Tuning", facts["tuning"].values())):
        yield f"{step}: {next((run['optimiser'] for run in runs), 'none')}."
    for column, reason in facts.get("left_out", {}).items():
        yield f"Left out: {_plain(column)} ({reason})."


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _plain(text: str, escape: bool = True) -> str:
    """Users' names stay text: no control codes for a terminal, and no markup for a page."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return re.sub(r"[\\`*<>\[\]|]", r"\\\g<0>", text) if escape else text
