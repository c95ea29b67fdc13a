"""Ordinary web traffic, at volumes that could be taken for a flood or a slow attack."""

import numpy as np

from elmwatch.capture.packet import ACK
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    SERVER,
    Scene,
    cut_off,
    failing,
    falling_behind,
    secure,
    steps,
    visits,
)


def browsing(scene: Scene) -> list[Flows]:
    """A busy web server, an office behind NAT, or one browser."""
    dice = scene.dice
    crowd = dice.chance(0.5)
    clients, servers = (
        (dice.count(10, 1e5), 1) if crowd else (dice.count(1, 3), dice.count(2, 3000))
    )
    loads = visits(
        scene, dice.between(0.2, min(3000, clients * servers * 2)), clients, servers, 700
    )
    of = np.repeat(np.arange(loads.count), dice.count(1, dice.pick(2, 6, 30), loads.count))[:2500]
    starts = loads.now[of] + dice.exponential(dice.between(0.01, 1), len(of))
    flows = Flows(dice, starts, loads.clients[of], loads.servers[of], scene.port)
    falling_behind(failing(flows, dice.uniform(0, 0.12)))
    cut_off(falling_behind(secure(flows, spread=dice.pick(0, 0.2))))
    shape = flows.count, dice.pick(1, 3, 6)
    counts = dice.integers(1, shape[1] + 1, flows.count) * ~dice.chance(
        dice.uniform(0, 0.3), flows.count
    )
    requests = steps(counts, dice.around(dice.between(80, 900), dice.between(0.01, 0.5), shape))
    replies = dice.around(dice.between(300, 8000), dice.uniform(0.4, 1.6), shape)
    flows.ask(
        requests,
        replies,
        dice.between(1e-3, 2, shape) * (np.arange(shape[1]) > 0),
        dice.between(1e-3, dice.between(0.01, 2), shape),
    )
    _downloading(flows)
    return [flows.close(dice.pick(0, dice.between(0.01, 90, flows.count), 5, 65))]


def proxy(scene: Scene) -> list[Flows]:
    """Everybody's requests from one address: a proxy, a crawler or a service's client."""
    dice = scene.dice
    each = dice.pick(1, 1, 1, dice.count(2, 600))
    flows = visits(
        scene,
        dice.between(3, 3000) / each**0.7,
        dice.count(1, 4),
        dice.count(1, 4),
        max(30, 3000 // each),
    )
    shape = flows.count, each
    requests = dice.around(dice.between(60, 1500), dice.pick(0.005, dice.between(0.02, 0.8)), shape)
    pages = dice.around(dice.between(300, 10_000), dice.uniform(0.3, 1.5), dice.count(8, 1000))
    thinking = dice.exponential(dice.between(0.003, 2), shape) * (np.arange(each) > 0)
    falling_behind(failing(flows, 0))
    cut_off(falling_behind(secure(flows)))
    working = dice.between(1e-4, dice.between(1e-3, 3), shape)
    _downloading(flows.ask(requests, dice.choice(pages, shape), thinking, working))
    return [flows.close(dice.pick(0, 0, 0, 30))]


def _downloading(flows: Flows) -> None:
    """A few replies are so large that they fill the client's buffer."""
    dice = flows.dice
    large = dice.chance(dice.pick(0, 0, 0.03, 0.2), flows.count)
    flows.say(-dice.between(30_000, 1e6, (flows.count, 1)), where=large).stall(large)


def polling(scene: Scene) -> list[Flows]:
    """Devices, scripts, health checks and metric scrapes: much the same request, at a mild pace."""
    dice = scene.dice
    clients, servers = dice.pick((1, 1), (1, dice.count(2, 500)), (dice.count(2, 50_000), 1))
    spread = dice.pick(0, 0, dice.between(0.003, 0.3))
    fastest = 6 if spread and clients * servers < 10 else 18
    flows = visits(
        scene,
        min(dice.between(0.05, fastest) * clients * servers, dice.between(50, 5000)),
        clients,
        servers,
    )
    if servers > 1:
        flows.ports = scene.port + dice.integers(dice.pick(1, 1, 3, 8), size=flows.count)
    secure(failing(flows, dice.uniform(0, 0.2)), 0.3)
    requests = dice.around(dice.between(15, 900), spread, flows.count)
    replies = dice.around(dice.between(20, 30_000), dice.pick(0, 0, 0.01, 0.5), flows.count)
    return [
        flows.ask(requests, replies, working=dice.between(1e-4, 0.5)).close(dice.pick(0, 0, 0, 20))
    ]


def bursts(scene: Scene) -> list[Flows]:
    """A script, a test or a pool warming up: a few dozen requests as fast as they go."""
    dice = scene.dice
    each, spread = dice.pick(1, 1, 1, dice.count(2, 90)), dice.pick(0, 0, dice.between(0.003, 0.2))
    count = max(1, dice.count(15, 70 if spread else 280) // each)
    starts = np.cumsum(dice.exponential(1 / dice.between(10, 3000), count))
    flows = secure(Flows(dice, starts, scene.client, SERVER, scene.port).connect(), 0.3)
    requests = dice.around(dice.between(18, 700), spread, (count, each)) * dice.chance(0.9)
    flows.ask(requests, dice.between(100, 30_000), working=dice.between(1e-4, 0.05))
    return [flows.close(dice.pick(0, 0, 0, 30))]


def staying(scene: Scene) -> list[Flows]:
    """Idle keep-alive connections, WebSockets and long polls."""
    dice = scene.dice
    clients, is_secure = dice.pick(1, 1, dice.count(2, 5000)), dice.chance(0.4)
    kind = dice.pick("idle", "idle", "ping", "ping", "heartbeat", "push", "poll")
    flows = visits(scene, dice.between(1, 1000), clients, most=dice.count(30, 1500))
    if kind == "poll" or (kind == "heartbeat" and is_secure):  # hundreds would be a slow attack
        flows.alive &= np.arange(flows.count) < 60 * clients
    secure(flows.connect(), is_secure)
    hello = dice.around(dice.between(30, 900), dice.pick(0, 0.02, 0.3), flows.count)
    welcome = dice.around(dice.between(4, 5000), dice.pick(0, 0, 0.5), flows.count)
    flows.ask(hello, welcome, working=dice.uniform(5, 60, flows.count) if kind == "poll" else 0.002)
    interval = dice.between(0.8, 90)
    shape = flows.count, min(int(70 / interval), 14) + 1
    small = dice.around(dice.between(2, 400), dice.pick(0, 0, 0.5), shape)
    if kind == "ping":
        flows.ask(small, dice.count(2, 3000), interval)
    elif kind in ("heartbeat", "push"):
        flows.say(small if kind == "heartbeat" else -small, interval)
    elif dice.chance(0.5):
        for _ in range(3):
            flows.send(True, ACK, dice.pick(0, 0, 1), wait=interval)
            flows.send(False, ACK)
    return [flows.close(dice.between(1, 200))]
