"""Attacks, each over the range of paces, sizes and replies at which it is still that attack."""

from typing import Any

import numpy as np

from elmwatch.capture.packet import ACK, CWR, ECE, FIN, ICMP, PSH, RST, SYN, TCP, UDP, URG
from elmwatch_trainer.captures.simulation.flows import Dice, Flows
from elmwatch_trainer.captures.simulation.parts import (
    ATTACKER,
    SERVER,
    Play,
    Scene,
    greet,
    open_ssh,
    secure,
    steps,
)


def _attempts(scene: Scene, rate: float, sources: int = 1, most: int = 4000, **kind: int) -> Flows:
    starts = scene.arrivals(rate, most)
    attackers = ATTACKER + scene.dice.integers(sources, size=len(starts))
    return Flows(scene.dice, starts, attackers, SERVER, scene.port, **kind)


def _few(dice: Dice) -> int:
    return int(dice.pick(1, 1, 1, dice.count(2, 40)))


def _half_open(flows: Flows, flags: int, answered: Any, is_open: Any, size: int = 0) -> None:
    """Segments that a tool wrote itself. Its own system knows nothing of them, and may reset."""
    dice = flows.dice
    flows.send(True, flags, size, wait=0)
    accepted = answered & is_open & (flags & (SYN | ACK) == SYN)
    flows.send(False, np.where(accepted, SYN | ACK, RST | ACK * (not flags & ACK)), where=answered)
    if dice.chance(0.5):
        flows.send(True, RST, where=accepted)
    elif dice.chance(0.6):
        for pause in (1.02, 2, 4):
            flows.send(False, SYN | ACK, wait=pause, where=accepted)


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
        np.arange(ports) + dice.pick(1, 1, dice.integers(1, 30_000)),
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
        sizes = dice.pick(
            0, dice.count(1, 300), dice.count(8, 300, flows.count) * dice.chance(0.1, flows.count)
        )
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
        _half_open(flows, flags, answered, is_open)
    return [flows]


def syn_flood(scene: Scene) -> list[Flows]:
    dice = scene.dice
    if dice.chance(0.2):  # real connections that say nothing
        sources = _few(dice)
        flows, fate = _attempts(scene, dice.between(60, 5000) * sources, sources), dice.random()
        flows.connect(refused=fate < 0.1, silent=dice.chance(0.8 * (fate > 0.7), flows.count))
        return [flows.close(dice.pick(0, 0, dice.between(0.01, 3)))]
    sources, header = (
        dice.pick(1, 1, dice.count(2, 300), 1 << 22, 1 << 22),
        dice.pick(20, 20, 20, 24, 40),
    )
    is_open, answering = dice.chance(0.6), dice.pick(0, 0, 1, 1, dice.random())
    is_plain = header < 40 or (is_open and answering > 0.5)  # real clients do neither
    slowest = (5 if sources < 10 else 40) if is_plain else (60 if sources == 1 else 500)
    flows = _attempts(scene, dice.between(slowest, 1e5), sources)
    flows.syn_header, flags = header, dice.pick(SYN, SYN, SYN, SYN | ECE | CWR)
    if sources > 300 and dice.chance(0.3):  # reflected, or to any port
        flags = dice.pick(SYN | ACK, SYN | ACK, SYN)
        flows.client_ports = dice.pick(80, 443) if flags & ACK else flows.client_ports
        flows.ports = dice.integers(1024, 65_536, flows.count) if dice.chance(0.7) else flows.ports
    size = dice.pick(0, 0, 0, dice.count(1, 1400))
    _half_open(flows, flags, dice.chance(answering, flows.count), is_open, size)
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
    if dice.chance(0.15):  # a few sockets, as fast as they go
        flows = _attempts(scene, 1000, _few(dice), 30, protocol=UDP)
        flows.alive &= np.arange(flows.count) < dice.count(1, 12)
        return [flows.say(np.full((flows.count, 5000), max(size, 1)), dice.between(5e-5, 8e-4))]
    sources = dice.pick(1, 1, dice.count(2, 300), dice.count(300, 1 << 22), 1 << 22)
    slowest = 5 if size == 0 else (30 if sources == 1 else 100)
    flows = _attempts(scene, dice.between(slowest, 1e5), sources, protocol=UDP)
    if sources > 50 and dice.chance(0.5):  # reflected
        flows.client_ports, size, spread = (
            dice.count(17, 50_000),
            dice.count(60, 1400),
            dice.pick(0, 0.1, 0.6),
        )
        flows.ports = dice.integers(1024, 65_536, flows.count) if dice.chance(0.7) else flows.ports
    elif size > 300 and dice.chance(0.3):
        flows = _attempts(scene, dice.between(1000, 1e5), sources, protocol=UDP)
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


def http_flood(scene: Scene) -> list[Flows]:
    dice = scene.dice
    sources, request, reply = _few(dice), dice.between(18, 700), dice.between(100, 30_000)
    if dice.chance(0.25):  # over connections that are kept
        flows = _attempts(scene, dice.between(100, 5000), sources, dice.count(30, 100))
        flows.alive &= np.arange(flows.count) < dice.count(8, 300)
        shape = flows.count, dice.count(50, 800)
        secure(flows.connect(), 0.2).ask(
            np.full(shape, request), min(reply, 5000), working=dice.between(1e-4, 0.03)
        )
        return [flows.close()]
    overrun = dice.pick(0, 0, 0, dice.random(), 1, 1)
    rate = dice.between(10, 500) if overrun > 0.7 else dice.between(35, dice.pick(300, 20_000))
    spread = dice.pick(0, 0, dice.between(0.07 if rate < 400 else 0.005, 0.4 if overrun else 0.2))
    flows = _attempts(scene, rate * sources, sources, dice.count(1000, 5000) + 400 * sources)
    flows.connect(silent=dice.chance(overrun * dice.pick(0, 0.5), flows.count))
    unused = dice.chance(dice.pick(0, 0.02, 0.3), flows.count)
    flows.close(where=unused & dice.chance(0.5)).alive &= ~unused
    if not overrun:
        secure(flows, 0.2)
    shape, starved = (
        (flows.count, dice.pick(1, 1, 1, dice.count(2, 10))),
        dice.chance(overrun, flows.count),
    )
    requests = steps(np.where(starved, 1, shape[1]), dice.around(request, spread, shape))
    replies = dice.around(reply, dice.pick(0, 0, 0.002), shape) * ~starved[:, None]
    flows.ask(
        requests,
        replies,
        working=dice.between(1e-4, 3 if overrun else 0.3) * dice.exponential(1, shape),
    )
    return [flows.close(dice.pick(0, 0, dice.between(0.01, 10)), where=~starved | dice.chance(0.3))]


def slow_http(scene: Scene) -> list[Flows]:
    dice = scene.dice
    sources = dice.pick(1, 1, 1, dice.count(2, 8))
    count, patience = dice.count(30, 1000) * sources, dice.pick(20, 40, 60, 300)
    starts = np.cumsum(dice.exponential(1 / dice.between(4, 2000), count))
    starts = np.concatenate([starts + lap * (patience + 5) for lap in range(dice.pick(1, 1, 3))])[
        :2000
    ]
    flows = Flows(
        dice, starts, ATTACKER + dice.integers(sources, size=len(starts)), SERVER, scene.port
    )
    secure(flows.connect(), 0.1)
    opening = dice.around(dice.between(16, 500), dice.pick(0, 0.02), (flows.count, 1))
    if dice.chance(0.25):  # asks for much, and hardly reads it
        flows.ask(opening * dice.count(1, 3), dice.count(10, 8000)).stall()
        for pause in dice.between(0.2, 1) * 2.0 ** np.arange(7):
            flows.send(False, ACK, dice.pick(0, 0, 1, dice.count(10, 1000)), wait=pause)
            flows.stall()
        return [flows]
    flows.say(opening)
    for _ in range(dice.pick(0, 0, 1, 2)):
        flows.say([dice.count(8, 160)], dice.between(1e-4, 0.5))
    interval = dice.between(1, 100)
    shape = flows.count, int(np.clip(patience / interval, 1, 15))
    flows.say(
        dice.around(dice.between(1, 60), dice.pick(0, 0.1, 0.5), shape), min(interval, patience - 2)
    )
    flows.say([-dice.pick(0, dice.count(100, 600))], dice.uniform(1, 5))
    return [flows.close(by_client=False)]


def ssh_bruteforce(scene: Scene) -> list[Flows]:
    dice = scene.dice
    flows = _attempts(scene, dice.between(0.03, 30), dice.pick(1, 1, 1, 5), 400).connect()
    refusal, shape = open_ssh(flows), (flows.count, dice.pick(1, 1, 3, 6, dice.count(2, 20)))
    guesses = np.full(shape, dice.pick(68, 84, 92, 100, 148, 276))
    guesses += 16 * dice.chance(dice.pick(0, 0.2), shape)
    delay = dice.pick(dice.between(2e-3, 0.1), 2, 2, dice.uniform(1, 5)) * dice.uniform(
        0.8, 1.2, shape
    )
    if dice.chance(0.2):  # asks for the service again before each guess
        guesses = np.stack([guesses, 0 * guesses + 52], axis=2).reshape(flows.count, -1)
        delay = np.stack([delay, 0 * delay], axis=2).reshape(flows.count, -1)
    flows.ask(guesses, refusal, dice.pick(0, 0, 0, dice.between(0.01, 3)), delay)
    return [
        flows.say([dice.pick(0, 0, 52, 68, -84, -100)]).close(
            dice.pick(0, 0, dice.between(0.01, 10))
        )
    ]


def ftp_bruteforce(scene: Scene) -> list[Flows]:
    dice = scene.dice
    flows = _attempts(scene, dice.between(0.05, 150), dice.pick(1, 1, 1, 5), 1000).connect()
    if dice.chance(0.9):
        greet(flows)
    user, prompt, refusal = dice.count(9, 20), dice.count(25, 70), dice.count(18, 60)
    delay, spread = dice.pick(dice.between(1e-3, 0.2), dice.uniform(0.8, 5)), dice.pick(0, 0, 0.1)
    for _ in range(dice.pick(1, 1, 3, 3, dice.count(2, 20))):
        flows.ask(dice.around(user, spread, flows.count), prompt)
        flows.ask(dice.around(15, dice.pick(0.03, 0.15), flows.count), refusal, working=delay)
    if dice.chance(0.4):
        flows.ask(6, dice.count(10, 50))
    if dice.chance(0.15):
        flows.ask(6, dice.count(10, 50))
    return [flows.close()]


def web_attack(scene: Scene) -> list[Flows]:
    """Paths, passwords or injections: requests that differ a little, and replies that hardly do."""
    dice = scene.dice
    each = dice.pick(1, 1, 1, dice.count(10, 1000), 100, 1000)
    request, reply = dice.between(70, 700), dice.between(100, 6000)
    if each == 1:
        flows = _attempts(scene, dice.between(8, 300), most=2500)
    else:
        threads, pace = dice.pick(1, 1, dice.count(2, 40)), dice.between(6, 20_000)
        nth = np.arange(max(threads, min(12_000 // each, dice.count(10, 300))))
        flows = Flows(dice, nth // threads * each * threads / pace, ATTACKER, SERVER, scene.port)
    shape = flows.count, each
    requests = np.rint(request) + dice.poisson(dice.between(2, 30), shape) * dice.pick(1, 1, 3)
    requests[:, 0] += dice.pick(0, 0, 8)
    replies = np.rint(reply) + (requests - request) * dice.pick(0, 0, 0, 1)
    replies *= np.where(
        dice.chance(dice.pick(0, 0.02, 0.1), shape), dice.between(0.3, 30, shape), 1
    )
    replies += dice.pick(0, 0, dice.count(5, 100)) * dice.chance(0.5, shape)
    if each == 1 and dice.chance(0.25):  # fetches the form before each guess
        requests[::2], replies[::2] = request * dice.uniform(0.4, 0.8), reply * dice.pick(1, 1, 0.9)
    working = dice.between(2e-4, 0.3) if each == 1 else threads / pace
    return [secure(flows.connect(), 0.2).ask(requests, replies, working=working).close()]


ATTACKS: tuple[Play, ...] = (
    *(port_scan, port_scan, syn_flood, udp_flood, http_flood),
    *(slow_http, ssh_bruteforce, ftp_bruteforce, web_attack),
)
