"""Ordinary traffic that often gets no answer, and so could be taken for a scan or a flood."""

import numpy as np

from elmwatch.capture.packet import ICMP, TCP, UDP
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    SERVER,
    Scene,
    failing,
    greet,
    visits,
)

MULTICAST = 224 << 24 | 251


def port_checks(scene: Scene) -> list[Flows]:
    """A monitor that connects, at most reads a greeting, and leaves."""
    dice = scene.dice
    clients, servers, ports = (
        dice.count(1, 5),
        dice.pick(1, dice.count(2, 300)),
        dice.pick(1, 1, dice.count(2, 10)),
    )
    rate = dice.between(0.03, 10 if servers * ports == 1 else 2) * clients * servers * ports
    flows = visits(scene, min(rate, 400), clients, servers)
    flows.ports = scene.port + dice.integers(ports, size=flows.count) * 101
    if dice.chance(0.4):  # all of them at once, on a timer
        interval = clients * servers * ports / rate
        flows.now = flows.now // interval * interval + dice.uniform(0, 0.1, flows.count)
    failing(flows, dice.uniform(0, 0.2))
    if dice.chance(0.3):
        greet(flows).ask(dice.pick(0, 6, 25), dice.pick(0, 14, 900))
    return [flows.close(by_client=True)]


def retrying(scene: Scene) -> list[Flows]:
    """Clients of a service that is down."""
    dice = scene.dice
    clients, servers = dice.pick(1, 1, dice.count(2, 2000)), dice.pick(1, 1, dice.count(2, 8))
    if dice.chance(0.25):
        flows = visits(
            scene, min(dice.between(0.1, 5) * clients, 40), clients, servers, protocol=UDP
        )
        return [flows.say([dice.count(20, 300)] * dice.count(1, 4), dice.between(0.5, 5))]
    rate = min(dice.between(0.1, 25) * clients, dice.between(30, 250))
    flows = visits(scene, rate, clients, servers)
    flows.syn_header = flows.syn_header if rate < 3 * clients**0.3 else 40
    closed = dice.chance(0.6)
    return [flows.connect(refused=closed, silent=not closed)]


def stray_probes(scene: Scene) -> list[Flows]:
    """What every address on the Internet gets all day: a probe or two from each of many hosts."""
    dice = scene.dice
    protocol = dice.pick(TCP, TCP, UDP)
    flows = visits(
        scene, dice.between(0.05, 15), 100_000, dice.count(1, 250), 500, protocol=protocol
    )
    flows.ports, flows.syn_header = dice.count(20, 65_535, flows.count), dice.pick(20, 24, 40)
    if protocol == UDP:
        return [flows.say([dice.count(1, 200)])]
    closed = dice.chance(0.5)
    return [flows.connect(refused=closed, silent=not closed)]


def lookups(scene: Scene) -> list[Flows]:
    """DNS, NTP, SNMP or pings, to a busy server or from a busy resolver or monitor."""
    dice = scene.dice
    clients, servers = dice.pick((1, 1), (dice.count(2, 1e5), 1), (1, dice.count(2, 5000)))
    spread = dice.uniform(0.08, 0.3) if clients * servers == 1 or dice.chance(0.7) else 0
    fastest = 20_000 if spread else min(2000, clients * servers)
    protocol = UDP if spread or dice.chance(0.7) else ICMP
    flows = visits(scene, dice.between(1, fastest), clients, servers, protocol=protocol)
    questions = dice.around(dice.between(30, 70), spread, flows.count)
    lost = (flows.servers != SERVER) & dice.chance(dice.uniform(0, 0.2), 1000)[flows.servers % 1000]
    lost |= dice.chance(dice.uniform(0, 0.1), flows.count)
    answers = (questions + dice.around(dice.between(16, 200), 3 * spread, flows.count)) * ~lost
    for _ in range(dice.pick(1, 1, 2)):
        flows.ask(questions, answers, working=dice.between(1e-4, 0.2, flows.count))
    return [flows]


def streams(scene: Scene) -> list[Flows]:
    """Media, games, QUIC, tunnels, logs and metrics: long flows of datagrams, answered or not."""
    dice = scene.dice
    each = dice.count(3, 2500)
    clients = dice.count(1, 500)
    flows = visits(
        scene,
        dice.between(0.05, 50),
        clients,
        most=max(30, min(clients * 2, 20_000 // each)),
        protocol=UDP,
    )
    flows.alive &= np.arange(flows.count) < clients * 3
    sizes = dice.around(dice.between(40, 1200), dice.pick(0, 0.1, 0.5), (flows.count, each))
    answers = dice.chance(dice.pick(0, 0, 0.1, 0.5, 0.8), sizes.shape) & (np.arange(each) > 0)
    return [flows.say(np.where(answers, -sizes, sizes), max(dice.between(5, 100) / each, 1 / 600))]


def announcing(scene: Scene) -> list[Flows]:
    """Single datagrams that expect no answer, to a multicast group or to a collector."""
    dice = scene.dice
    clients, to_group = dice.count(1, 1000), dice.chance(0.5)
    rate = min(dice.between(0.05, 10 if to_group else 5) * clients, 500 if to_group else 50)
    flows = visits(scene, rate, clients, protocol=UDP)
    flows.servers = flows.servers * 0 + (MULTICAST if to_group else SERVER)
    sizes = dice.around(dice.between(25, 600), dice.pick(0, 0.3), (flows.count, dice.count(1, 4)))
    return [flows.say(sizes, dice.between(1e-3, 1))]


def peers(scene: Scene) -> list[Flows]:
    """Peer-to-peer: many hosts, mostly on ports of their own, and many of them gone."""
    dice = scene.dice
    flows = visits(
        scene, dice.between(0.5, 80), 1, dice.count(30, 50_000), **dice.pick({}, {"protocol": UDP})
    )
    usual = dice.chance(dice.uniform(0, 0.15), 1000)[flows.servers % 1000]
    flows.ports = np.where(usual, 6881, 1024 + flows.servers * 7919 % 64_000)
    gone = dice.chance(dice.uniform(0.1, 0.7), flows.count)
    if flows.protocol != UDP:
        flows.connect(silent=gone)
    shape = flows.count, dice.count(1, 5)
    return [
        flows.ask(
            dice.around(dice.between(20, 200), 0.4, shape),
            dice.around(200, 1, shape) * ~gone[:, None],
        )
    ]


def traceroutes(scene: Scene) -> list[Flows]:
    dice = scene.dice
    probes, traces = dice.integers(15, 91), dice.count(1, 10)
    nth, trace = np.tile(np.arange(probes), traces), np.repeat(np.arange(traces), probes)
    starts = trace * dice.between(1, 60) + nth // dice.pick(1, 3, 16) * dice.between(0.005, 1)
    servers = SERVER + trace * dice.pick(0, 1)
    return [
        Flows(dice, starts, scene.client, servers, 33_434 + nth, UDP).say(
            [dice.pick(12, 24, 32, 40)]
        )
    ]
