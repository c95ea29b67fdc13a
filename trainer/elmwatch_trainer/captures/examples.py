"""Labelled captures to weighted rows of inputs, through the meter and context that serve."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from elmwatch.capture.files import CaptureFiles
from elmwatch.capture.packet import PACKET
from elmwatch.context.activity import SCOPES
from elmwatch.context.hosts import CAPACITY, HostContext, places_of
from elmwatch.context.inputs import COLUMNS, PACKET_ONLY
from elmwatch.model.node import BENIGN
from elmwatch.pipeline import LIVE, views_of
from elmwatch.view import SECOND, VIEW
from elmwatch_trainer.captures import variations
from elmwatch_trainer.captures.manifest import Capture, Labelling
from elmwatch_trainer.captures.ripeness import RIPE, UNRIPE, ripeness
from elmwatch_trainer.captures.simulation.flows import Dice
from elmwatch_trainer.captures.simulation.parts import Play
from elmwatch_trainer.captures.simulation.scenes import ATTACKS, simulate
from elmwatch_trainer.captures.variations import Traffic
from elmwatch_trainer.jobs import run_jobs

ROWS, SIMULATED_ROWS = 100, 30  # of each side of each variation, and of each scene
VARIATIONS = 4
BUSY = 100  # views; a small benign capture is varied less
SCENES, SCENES_AT_ONCE = 800, 100

_Rows: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Examples:
    source: str
    inputs: np.ndarray  # (columns, rows)
    labels: np.ndarray
    weights: np.ndarray


def columns_of(dialect: str) -> tuple[str, ...]:
    return tuple(name for name in COLUMNS if dialect == LIVE or name not in PACKET_ONLY)


def read_packets(capture: Capture) -> np.ndarray:
    return variations.join_records(CaptureFiles(capture.path), PACKET)


def traffic_of(labelling: Labelling, packets: np.ndarray, dialect: str) -> Traffic:
    views = variations.join_records(views_of([packets], dialect), VIEW)
    return Traffic(views, *labelling.sides(views))


def recorded_examples(captures: Sequence[Capture], dialect: str, seed: int) -> list[Examples]:
    return run_jobs(_recorded, captures, (dialect, seed), "Metering captures")


def simulated_examples(
    types: Collection[str], dialect: str, seed: int, scenes_of_each: int = SCENES
) -> list[Examples]:
    """Scenes of those `types` of attack that can be simulated, and as many ordinary ones."""
    attacks = [attack for attack in ATTACKS if attack.__name__ in types]
    firsts = range(0, 2 * scenes_of_each * max(1, len(attacks)), SCENES_AT_ONCE)
    return run_jobs(_simulated, firsts, (attacks, dialect, seed), "Simulating traffic")


def _recorded(shared: tuple[str, int], capture: Capture) -> Examples:
    dialect, seed = shared
    packets, label = read_packets(capture), capture.label
    random = np.random.default_rng([seed, zlib.crc32(packets["time"].tobytes())])
    whole = traffic_of(capture, packets, dialect)
    parts = [_sample(whole, label, dialect, ROWS, random)]
    for _ in range(min(VARIATIONS, len(whole.views) // BUSY if label == BENIGN else VARIATIONS)):
        traffic = whole
        if random.random() < 0.25:
            traffic = traffic_of(capture, variations.half_seen(packets, label, random), dialect)
        if label == BENIGN and len(traffic.views):
            traffic = variations.vary_benign(traffic, random)
        elif traffic.attack.any():
            traffic = variations.vary_attack(traffic, label, random)
        parts.append(_sample(variations.in_order(traffic), label, dialect, ROWS, random))
    return _joined(capture.source, parts, 1.0 if capture.counted or label == BENIGN else 0.3)


def _simulated(shared: tuple[list[Play], str, int], first: int) -> Examples:
    attacks, dialect, seed = shared
    parts = []
    for number in range(first, first + SCENES_AT_ONCE):
        dice = Dice([seed, number])
        labelling, packets = simulate(dice, number, attacks)
        if dice.chance(0.2):
            packets = variations.half_seen(packets, labelling.label, dice)
        traffic = traffic_of(labelling, packets, dialect)
        if dice.chance(0.15) and labelling.label == BENIGN and variations.is_steady(traffic):
            traffic = variations.in_order(variations.prolonged(traffic, dice))
        if dialect != LIVE and dice.chance(0.3):  # some exporters write whole seconds
            traffic.views["start"] -= traffic.views["start"] % SECOND
        parts.append(_sample(traffic, labelling.label, dialect, SIMULATED_ROWS, dice))
    return _joined(f"simulation {first}", parts, 1.0)


def _joined(source: str, parts: list[_Rows], trust: float) -> Examples:
    inputs, labels, weights = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
    return Examples(source, inputs, labels, weights * trust)


def _sample(
    traffic: Traffic, label: str, dialect: str, count: int, random: np.random.Generator
) -> _Rows:
    """Up to `count` rows of each side. Where there are fewer, each weighs more."""
    context = HostContext(min(CAPACITY, len(SCOPES) * len(traffic.views) + 1))
    inputs = context.describe(traffic.views, places_of(COLUMNS))
    shown = ripeness(label, dict(zip(COLUMNS, inputs, strict=True)), dialect)
    attack, early = traffic.attack & (shown >= RIPE), traffic.attack & (shown < UNRIPE)
    sides = [
        _some(attack, count, random),
        _some(traffic.innocent, count, random),
        _some(early, count // 4, random),
    ]
    weights = [np.full(len(rows), min(3, np.sqrt(count / (len(rows) or 1)))) for rows in sides[:2]]
    rows = np.concatenate(sides)
    return (
        inputs[np.ix_(places_of(columns_of(dialect)), rows)],
        np.where(attack[rows], label, BENIGN),
        np.concatenate([*weights, np.full(len(sides[2]), 0.5)]),
    )


def _some(wanted: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Early rows are favoured: they decide how soon an attack is found, and differ the most."""
    rows = np.flatnonzero(wanted)
    keys = random.exponential(size=len(rows)) * (50 + np.arange(len(rows))) ** 0.4
    return rows[np.argsort(keys)[:count]]
