"""A scene: ordinary traffic of one or two kinds, or an attack that may come amid it."""

from collections.abc import Sequence

import numpy as np

from elmwatch.capture.packet import PACKET
from elmwatch.model.node import BENIGN
from elmwatch_trainer.captures.manifest import Labelling
from elmwatch_trainer.captures.simulation.flows import Dice, Flows
from elmwatch_trainer.captures.simulation.ordinary import ORDINARY, SERVED
from elmwatch_trainer.captures.simulation.parts import ATTACKER, Play, Scene, service_port
from elmwatch_trainer.captures.variations import join_records


def simulate(dice: Dice, number: int, attacks: Sequence[Play]) -> tuple[Labelling, np.ndarray]:
    """Every other scene is an attack."""
    scene = Scene(dice, service_port(dice))
    if number % 2 or not attacks:
        kinds = [ORDINARY[number // 2 % len(ORDINARY)], dice.pick(*ORDINARY)][: dice.pick(1, 1, 2)]
        flows = [*kinds[0](scene)]
        for kind in kinds[1:]:  # other clients, or the same ones at another service
            other = (
                Scene(dice, scene.port + 7)
                if dice.chance(0.5)
                else Scene(dice, scene.port, 13 << 24)
            )
            flows += kind(other)
        return Labelling(BENIGN), _in_order(_packets(flows))
    attack = attacks[number // 2 % len(attacks)]
    packets = _packets(attack(scene))
    if dice.chance(0.45):
        background = _packets(dice.pick(*SERVED, *ORDINARY)(scene))
        starts = np.sort(background["time"])
        began = starts[int(len(starts) * dice.uniform(0.05, 0.6))]
        packets["time"] += began - packets["time"].min()
        packets = join_records([packets, background], PACKET)
    attackers, victims = (f"{ATTACKER >> 24}.0.0.0/8",), ("10.0.0.0/8",)
    return Labelling(attack.__name__, attackers, victims, True), _in_order(packets)


def _packets(flows: list[Flows]) -> np.ndarray:
    return join_records([each.packets() for each in flows], PACKET)


def _in_order(packets: np.ndarray) -> np.ndarray:
    return packets.take(np.argsort(packets["time"], kind="stable"))
