"""A scene: ordinary traffic of one or two kinds, or an attack that may come amid it."""

from collections.abc import Sequence

import numpy as np

from elmwatch.capture.packet import PACKET
from elmwatch.model.node import BENIGN
from elmwatch_trainer.captures.manifest import Labelling
from elmwatch_trainer.captures.simulation import (
    packet_attacks,
    probes,
    service_attacks,
    sessions,
    web,
)
from elmwatch_trainer.captures.simulation.flows import Dice, Flows
from elmwatch_trainer.captures.simulation.parts import ATTACKER, Play, Scene, service_port
from elmwatch_trainer.captures.variations import join_records


def _repeated(shares: dict[Play, int]) -> list[Play]:
    return [play for play, share in shares.items() for _ in range(share)]


# How often each kind comes. A victim's other visitors are more often of the served kinds.
SERVED = _repeated(
    {
        web.browsing: 2,
        web.proxy: 1,
        web.polling: 1,
        web.staying: 1,
        probes.lookups: 1,
    }
)
ORDINARY = _repeated(
    {
        web.browsing: 2,
        web.proxy: 4,
        web.polling: 2,
        web.staying: 3,
        probes.lookups: 2,
        web.bursts: 2,
        sessions.chatter: 2,
        probes.port_checks: 2,
        sessions.database: 2,
        sessions.bulk: 1,
        sessions.ssh_automation: 3,
        sessions.ftp_transfers: 1,
        probes.retrying: 2,
        probes.streams: 1,
        probes.announcing: 1,
        probes.peers: 1,
        probes.traceroutes: 1,
        sessions.many_services: 1,
        probes.stray_probes: 1,
    }
)
ATTACKS = _repeated(
    {
        packet_attacks.port_scan: 2,
        packet_attacks.syn_flood: 1,
        packet_attacks.udp_flood: 1,
        service_attacks.http_flood: 1,
        service_attacks.slow_http: 1,
        service_attacks.ssh_bruteforce: 1,
        service_attacks.ftp_bruteforce: 1,
        service_attacks.web_attack: 1,
    }
)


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
