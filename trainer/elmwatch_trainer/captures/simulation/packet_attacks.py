"""Scans and floods of packets, over the paces and replies at which each is still itself."""

import numpy as np

from elmwatch.capture.packet import ACK, CWR, ECE, FIN, ICMP, PSH, SYN, TCP, UDP, URG
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    ATTACKER,
    SERVER,
    Scene,
    attempts,
    few,
    half_open,
)


def port_scan(scene: Scene) -> list[Flows]:
    dice = scene.dice
    hosts, ports = dice.pick(
        *[(1, dice.count(20, 20_000))] * 3,
        *[(dice.count(40, 20_000), dice.pick(1, 1, dice.count(2, 10)))] * 2,
        (dice.count(2, 200), dice.count(20, 1000)),
    )
    protocol = dice.pick(TCP, TCP, TCP, TCP, UDP, ICMP if ports == 1 else TCP)
    tries, count = dice.pick(1, 1, 2), min(hosts * ports, 3000)
    rate = dice.between(0.1 if hosts == 1 else 0.5, 20_000)
    nth = np.arange(count * tries) // tries
    host, port = (nth % hosts, nth // hosts) if dice.chance(0.7) else (nth // ports, nth % ports)
    numbers = dice.pick(
        np.arange(ports) + dice.pick(1, dice.integers(1, 65_536 - ports)),
        dice.permutation(np.unique(dice.count(20, 65_535, 2 * ports))),
        dice.permutation(65_535)[:ports] + 1,
    )
    numbers = numbers if ports > 1 else np.array([scene.port])
    starts = np.cumsum(dice.exponential(1 / rate, len(nth)))
    flows = Flows(dice, starts, ATTACKER, SERVER + host, numbers[port % len(numbers)], protocol)
    # A sweep that nearly all hosts accept is no different from a monitor's round.
    alive = dice.chance(
        dice.pick(0, dice.uniform(0, 0.5), 1) if protocol == TCP else dice.uniform(0, 0.3), hosts
    )
    is_open = dice.chance(dice.between(0.002, 0.2), flows.count)
    answered = is_open | (alive[host] if hosts > 1 else np.full(flows.count, dice.chance(0.6)))
    if protocol != TCP:
        is_open = is_open & alive[host] if ports > 1 else alive[host]
        same = dice.count(1, 300) * (hosts > 1 or rate < 800)  # any faster, it is a flood
        sizes = dice.pick(0, same, dice.count(8, 300, flows.count) * dice.chance(0.1, flows.count))
        flows.send(True, 0, sizes, wait=0)
        flows.send(False, 0, dice.count(8, 300), where=is_open)
        flows.send(True, 0, sizes, wait=dice.between(0.1, 2), where=~is_open & dice.chance(0.3))
    elif dice.chance(0.35):
        flows.connect(refused=~is_open, silent=~answered).close(by_client=True)
    else:
        flows.syn_header = dice.pick(20, 24, 24, 24, 40)
        if dice.chance(0.6):
            flows.client_ports = dice.count(20, 65_000) + np.arange(flows.count) % tries
        flags = dice.pick(SYN, SYN, SYN, SYN, ACK, FIN, 0, FIN | PSH | URG, FIN | ACK)
        half_open(flows, flags, answered, is_open)
    return [flows]


def syn_flood(scene: Scene) -> list[Flows]:
    dice = scene.dice
    if dice.chance(0.2):  # real connections that say nothing
        sources = few(dice)
        flows, fate = attempts(scene, dice.between(60, 5000) * sources, sources), dice.random()
        flows.connect(refused=fate < 0.1, silent=dice.chance(0.8 * (fate > 0.7), flows.count))
        return [flows.close(dice.pick(0, 0, dice.between(0.01, 3)))]
    sources, header = (
        dice.pick(1, 1, dice.count(2, 300), 1 << 22, 1 << 22),
        dice.pick(20, 20, 20, 24, 40),
    )
    is_open, answering = dice.chance(0.6), dice.pick(0, 0, 1, 1, dice.random())
    is_plain = header < 40 or (is_open and answering > 0.5)  # real clients do neither
    slowest = (5 if sources < 10 else 40) if is_plain else (60 if sources == 1 else 500)
    flows = attempts(scene, dice.between(slowest, 1e5), sources)
    flows.syn_header, flags = header, dice.pick(SYN, SYN, SYN, SYN | ECE | CWR)
    if sources > 300 and dice.chance(0.3):  # reflected, or to any port
        flags = dice.pick(SYN | ACK, SYN | ACK, SYN)
        flows.client_ports = dice.pick(80, 443) if flags & ACK else flows.client_ports
        flows.ports = dice.integers(1024, 65_536, flows.count) if dice.chance(0.7) else flows.ports
    size = dice.pick(0, 0, 0, dice.count(1, 1400))
    half_open(flows, flags, dice.chance(answering, flows.count), is_open, size)
    flows.send(
        True,
        flags,
        wait=dice.between(1e-5, 2),
        where=dice.chance(dice.pick(0, 0, 0, 0.1, 1), flows.count),
    )
    return [flows]


def udp_flood(scene: Scene) -> list[Flows]:
    dice = scene.dice
    size, spread = (
        dice.pick(0, dice.count(1, 1400), dice.count(200, 1400)),
        dice.pick(0, 0, 0.03, 0.4),
    )
    spread *= size > 150
    if dice.chance(0.2):  # some sockets, as fast as they go
        sockets = dice.pick(dice.count(1, 12), dice.count(5, 100))
        flows = attempts(scene, 1000, few(dice) if sockets < 12 else 1, 100, protocol=UDP)
        flows.alive &= np.arange(flows.count) < sockets
        shape, gap = (flows.count, min(20_000, 40_000 // sockets)), dice.between(5e-5, 8e-4)
        return [flows.say(np.full(shape, max(size, 1)), gap * max(1, sockets / 3))]
    sources = dice.pick(1, 1, dice.count(2, 300), dice.count(300, 1 << 22), 1 << 22)
    slowest = 5 if size == 0 else (30 if sources == 1 else 100)
    flows = attempts(scene, dice.between(slowest, 1e5), sources, protocol=UDP)
    if sources > 50 and dice.chance(0.5):  # reflected
        flows.client_ports, size, spread = (
            dice.count(17, 50_000),
            dice.count(60, 1400),
            dice.pick(0, 0.1, 0.6),
        )
        flows.ports = dice.integers(1024, 65_536, flows.count) if dice.chance(0.7) else flows.ports
    elif size and dice.chance(0.35):  # to any port
        slowest = 150 if sources > 300 else 1200
        flows = attempts(scene, dice.between(slowest, 1e5), sources, protocol=UDP)
        flows.ports = dice.integers(1, 65_536, flows.count)
    for repeat in range(dice.pick(1, 1, 1, dice.count(2, 10))):
        sizes = dice.around(size, spread, flows.count) * (size > 0)
        flows.send(
            True,
            0,
            sizes,
            wait=repeat * dice.between(1e-3, 0.3),
            where=dice.chance(0.7**repeat, flows.count),
        )
    if not spread and sources < 300 and size < 20 and dice.chance(0.4):
        flows.send(False, 0, dice.count(1, 200))
    return [flows]
