"""Attacks over real connections, at the paces and sizes at which each is still itself."""

import numpy as np

from elmwatch.capture.packet import ACK
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    ATTACKER,
    SERVER,
    Scene,
    attempts,
    few,
    greet,
    open_ssh,
    secure,
    steps,
)


def http_flood(scene: Scene) -> list[Flows]:
    dice = scene.dice
    sources, request, reply = few(dice), dice.between(18, 700), dice.between(100, 30_000)
    if dice.chance(0.25):  # over connections that are kept
        flows = attempts(scene, dice.between(100, 5000), sources, dice.count(30, 100))
        flows.alive &= np.arange(flows.count) < dice.count(8, 300)
        shape = flows.count, dice.count(50, 800)
        secure(flows.connect(), 0.2).ask(
            np.full(shape, request), min(reply, 5000), working=dice.between(1e-4, 0.03)
        )
        return [flows.close()]
    overrun = dice.pick(0, 0, 0, dice.random(), 1, 1)
    rate = dice.between(10, 500) if overrun > 0.7 else dice.between(35, dice.pick(300, 20_000))
    spread = dice.pick(0, 0, dice.between(0.005 if overrun else 0.09, 0.45))
    flows = attempts(scene, rate * sources, sources, dice.count(1000, 5000) + 400 * sources)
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
    flows = attempts(scene, dice.between(0.03, 30), dice.pick(1, 1, 1, 5), 400).connect()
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
    flows = attempts(scene, dice.between(0.05, 150), dice.pick(1, 1, 1, 5), 1000).connect()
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
        flows = attempts(scene, dice.between(8, dice.pick(300, 4000)), most=2500)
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
