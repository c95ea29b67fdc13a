"""Labelled captures to weighted rows of inputs, through the meter and context that serve."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from elmwatch.capture.files import CaptureFiles
from elmwatch.capture.packet import PACKET, TCP
from elmwatch.context.hosts import CAPACITY, HostContext, places_of
from elmwatch.context.inputs import COLUMNS, PACKET_ONLY
from elmwatch.model.node import BENIGN
from elmwatch.pipeline import LIVE, views_of
from elmwatch.view import VIEW
from elmwatch_trainer.captures import variations
from elmwatch_trainer.captures.manifest import Capture, Labelling
from elmwatch_trainer.captures.simulation.attacks import ATTACKS
from elmwatch_trainer.captures.simulation.flows import Dice
from elmwatch_trainer.captures.simulation.parts import Play
from elmwatch_trainer.captures.simulation.scenes import simulate
from elmwatch_trainer.captures.variations import Traffic
from elmwatch_trainer.jobs import run_jobs

ROWS, SIMULATED_ROWS = 100, 40  # of each side of each variation, and of each scene
VARIATIONS = 4
BUSY = 100  # views; a small benign capture is varied less
SCENES, SCENES_AT_ONCE = 400, 100
WARM_UP = 8  # flows; until so many have begun, nothing tells an attack from a visit


@dataclass(frozen=True)
class Examples:
    source: str
    inputs: np.ndarray  # (columns, rows)
    labels: np.ndarray
    trust: float = 1.0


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
        if dice.chance(0.1) and labelling.label == BENIGN and len(traffic.views):
            traffic = variations.in_order(variations.prolonged(traffic, dice))
        parts.append(_sample(traffic, labelling.label, dialect, SIMULATED_ROWS, dice))
    return _joined(f"simulation {first}", parts, 1.0)


def _joined(source: str, parts: list[tuple[np.ndarray, np.ndarray]], trust: float) -> Examples:
    inputs, labels = zip(*parts, strict=True)
    return Examples(source, np.concatenate(inputs, axis=1), np.concatenate(labels), trust)


def _sample(
    traffic: Traffic, label: str, dialect: str, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    views = traffic.views
    inputs = HostContext(min(CAPACITY, 5 * len(views) + 1)).describe(
        views, places_of(columns_of(dialect))
    )
    attack = traffic.attack & (np.cumsum(traffic.attack & (views["look"] == 0)) >= WARM_UP)
    if np.count_nonzero(traffic.attack & (views["look"] == 0)) < 2 * WARM_UP:
        attack = traffic.attack & (views["sent_packets"] > 100)  # few flows, but heavy ones
    innocent = traffic.innocent
    if label not in ("port_scan", "udp_flood"):
        attack &= views["protocol"] == TCP
    if label == "slow_http" and dialect == LIVE:
        # One request with no answer yet may be a long poll. A node must wait for the trickle.
        is_early = attack & (views["sent_segments"] < 2) & ~views["stalled"]
        attack, innocent = attack & ~is_early, innocent | is_early
    rows = np.concatenate([_some(attack, count, random), _some(innocent, count, random)])
    return inputs[:, rows], np.where(attack[rows], label, BENIGN)


def _some(wanted: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Early rows are favoured: they decide how soon an attack is found, and differ the most."""
    rows = np.flatnonzero(wanted)
    keys = random.exponential(size=len(rows)) * (20 + np.arange(len(rows))) ** 0.6
    return rows[np.argsort(keys)[:count]]
