"""Adapting a bundle to one network's ordinary traffic.

Raising a threshold until that traffic passes would deafen the node to everything as mild. Instead
the node gets a few more neurons, drawn between that traffic and simulated attacks, which lower its
score only where the two differ. No score ever rises, so nothing that was quiet begins to alert.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmwatch.capture.files import CaptureFiles
from elmwatch.context.hosts import HostContext, places_of
from elmwatch.errors import InputError
from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle
from elmwatch.model.layer import HiddenLayer
from elmwatch.model.node import CheckNode
from elmwatch.pipeline import LIVE, RECORDS, PacketDetector, views_of
from elmwatch_trainer import cards
from elmwatch_trainer.captures.examples import columns_of, simulated_examples
from elmwatch_trainer.captures.fitting import stack
from elmwatch_trainer.default.drawing import draw_neurons
from elmwatch_trainer.default.sampling import Task

MARGIN = 0.3  # by which the network's traffic should pass, as tomorrow's will differ a little
MOST_ROWS = 5000
MOST_NEURONS, CANDIDATES = 24, 64
SCENES = 100  # of each attack, for drawing neurons, and as many others for the report
_MOST_LISTED = 20


def adapt(bundle: Bundle, captures: Sequence[Path]) -> tuple[Bundle, str]:
    """The adapted bundle, and a report of what changed."""
    if bundle.dialect not in (LIVE, RECORDS) or bundle.nodes[0].layer.activation != "clipped":
        raise InputError(
            f"Only {LIVE} and {RECORDS} models of the default recipe can be calibrated."
        )
    random = np.random.default_rng(0)
    rows, views = _rows_near_a_threshold(bundle, captures, random)
    if not views:
        raise InputError("The captures hold no TCP or UDP flows. Record ten minutes or more.")
    near = bundle.scores(rows) > np.array([[node.threshold - MARGIN] for node in bundle.nodes])
    types = [node.attack_type for node, hits in zip(bundle.nodes, near, strict=True) if hits.any()]
    report = [f"Looked at {views:,} views of flows."]
    if not types:
        return bundle, f"{report[0]} None came near a threshold, so nothing changed."

    (attacks, labels), (others, other_labels) = (_attacks(bundle, types, seed) for seed in (1, 2))
    nodes, table = [], [("Attack", "Neurons added", "Threshold", "Simulated attacks still flagged")]
    encode = bundle.encoding.encode
    for old, hits in zip(bundle.nodes, near, strict=True):
        new = old
        if hits.any():
            name = old.attack_type
            new = _quieted(old, encode(rows[:, hits]), encode(attacks[:, labels == name]), random)
            kept = _still_flagged(old, new, encode(others[:, other_labels == name]))
            threshold = f"{old.threshold:.2f} to {new.threshold:.2f}"
            table.append((name, str(len(new.layer) - len(old.layer)), threshold, kept))
        nodes.append(new)
    adapted = replace(bundle, nodes=tuple(nodes))
    before, after = (PacketDetector(b).run(CaptureFiles(captures)) for b in (bundle, adapted))
    report += [f"Incidents: {len(before):,} before, {len(after):,} after.", cards.table(table)]
    text = "\n\n".join([*report, *_silenced(before)])
    sections = {"Calibration": f"Adapted from `{bundle.name}`, whose own card has scores. {text}"}
    return replace(adapted, training={**bundle.training, "sections": sections}), text


def _rows_near_a_threshold(
    bundle: Bundle, captures: Sequence[Path], random: np.random.Generator
) -> tuple[np.ndarray, int]:
    """An even sample of them, in memory that does not grow, and the number of all views."""
    context, places, count = HostContext(), places_of(bundle.columns), 0
    rows, lots = np.empty((len(places), 0), np.float32), np.empty(0)
    for views in views_of(CaptureFiles(captures), bundle.dialect):
        count += len(views)
        inputs = context.describe(views, places)
        if (is_near := bundle.judge(inputs)[1] > -MARGIN).any():
            lots = np.append(lots, random.random(is_near.sum()))
            kept = np.argsort(lots)[:MOST_ROWS]
            rows, lots = np.hstack([rows, inputs[:, is_near]])[:, kept], lots[kept]
    return rows, count


def _attacks(bundle: Bundle, types: list[str], seed: int) -> tuple[np.ndarray, np.ndarray]:
    inputs, labels, _, _ = stack(simulated_examples(types, bundle.dialect, seed, SCENES))
    return inputs[[columns_of(bundle.dialect).index(name) for name in bundle.columns]], labels


def _quieted(
    node: CheckNode, ordinary: np.ndarray, attacks: np.ndarray, random: np.random.Generator
) -> CheckNode:
    attacks = attacks[:, node.scores(attacks) > node.threshold]
    signs = np.repeat(np.array([1, -1], np.float32), [ordinary.shape[1], attacks.shape[1]])
    for _ in range(MOST_NEURONS if attacks.size else 0):
        excess = node.scores(ordinary) - node.threshold + MARGIN
        if not (loud := excess > 0).any():
            break
        costs = np.append(loud / loud.sum(), np.full(attacks.shape[1], 20 / attacks.shape[1]))
        task = Task(np.hstack([ordinary, attacks]), signs, costs.astype(np.float32))
        features = np.arange(len(ordinary))
        drawn = draw_neurons(task, np.minimum(signs, 0), features, CANDIDATES, 0.05, random)
        if not len(drawn):
            break
        outputs = drawn.outputs(task.encoded)
        best = int(np.argmax((outputs @ (costs * (signs > 0))) ** 2 / (0.05 + outputs @ costs)))
        layer = HiddenLayer.joined([node.layer, drawn[best : best + 1]])
        covered = loud & (outputs[best, signs > 0] >= outputs[best, signs > 0][loud].max() / 2)
        weights = np.append(node.output_weights, -1.2 * excess[covered].max() - 0.1)
        node = replace(node, layer=layer, output_weights=weights.astype(np.float32))
    # What no neuron could tell from an attack is left to the threshold.
    return replace(node, threshold=max(node.threshold, float(node.scores(ordinary).max())))


def _still_flagged(old: CheckNode, new: CheckNode, attacks: np.ndarray) -> str:
    before, after = (np.sum(node.scores(attacks) > node.threshold) for node in (old, new))
    return f"{after / before:.0%}" if before else "unknown"


def _silenced(incidents: list[Incident]) -> list[str]:
    rows = [
        (each.attack_type, each.source or "many", each.target or "many", each.evidence)
        for each in incidents[:_MOST_LISTED]
    ]
    table = cards.table([("Attack", "Source", "Target", "Evidence"), *rows])
    return [
        "Make sure that these were harmless. Their like now passes from any host.",
        table,
    ] * bool(rows)
