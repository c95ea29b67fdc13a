"""Ordinary logins, transfers and long conversations, which could be taken for guessing."""

import numpy as np

from elmwatch.capture.packet import UDP
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    SERVER,
    Scene,
    greet,
    open_ssh,
    secure,
    service_port,
    visits,
)


def chatter(scene: Scene) -> list[Flows]:
    """The same short exchange over one connection for ever: a controller, a cache, a desktop."""
    dice = scene.dice
    flows = visits(scene, dice.between(0.2, 100), dice.count(1, 30), most=30).connect()
    flows.alive &= np.arange(flows.count) < dice.count(1, 30)
    if dice.chance(0.5):
        secure(flows).ask(dice.count(10, 500), dice.count(10, 500))
    shape, is_short = (flows.count, dice.count(50, 800)), dice.chance(0.6)
    requests = dice.around(dice.between(4, 900), dice.pick(0, 0, 0.03, 0.4), shape)
    replies = dice.around(dice.between(2, 90 if is_short else 9000), dice.pick(0, 0, 0.4), shape)
    return [flows.ask(requests, replies, 1 / dice.between(1, 2000 if is_short else 3)).close()]


def database(scene: Scene) -> list[Flows]:
    """Logins that succeed: a database, a cache or a mail server."""
    dice = scene.dice
    each = dice.pick(dice.count(1, 10), dice.count(1, 10), dice.count(50, 1500))
    flows = visits(
        scene, dice.between(0.2, 500) / each**0.5, dice.count(1, 10), most=max(30, 3000 // each)
    ).connect()
    if dice.chance(0.6):
        greet(flows)
    for _ in range(dice.integers(1, 5)):
        flows.ask(dice.count(8, 250), dice.count(5, 250))
    shape = flows.count, each
    requests = dice.around(dice.between(40, 3000), dice.between(0.1, 1), shape)
    replies = dice.around(dice.between(20, 3000), dice.between(0.3, 1.5), shape)
    flows.ask(
        requests,
        replies,
        dice.between(1e-4, 0.1, shape),
        dice.between(1e-4, dice.between(1e-3, 2), shape),
    )
    return [flows.ask(dice.pick(0, 5, 6), dice.pick(0, 15)).close()]


def bulk(scene: Scene) -> list[Flows]:
    """Backups, downloads, streams and log shipping: one end does nearly all the talking."""
    dice = scene.dice
    flows = visits(scene, dice.between(0.05, 10), dice.count(1, 30), most=dice.count(30, 80))
    sign = dice.pick(1, -1)
    secure(flows.connect()).ask(
        dice.pick(0, dice.count(20, 500)) if sign > 0 else dice.count(20, 500), dice.count(20, 300)
    )
    shape = flows.count, dice.count(3, 60)
    flows.say(sign * dice.around(dice.between(300, 60_000), 0.5, shape), dice.between(1e-3, 1))
    if sign < 0 and dice.chance(0.4):
        flows.stall()
    return [flows.close(dice.pick(0, 0, 20))]


def ssh_automation(scene: Scene) -> list[Flows]:
    dice = scene.dice
    servers = dice.pick(1, 1, dice.count(2, 200))
    flows = visits(
        scene, dice.between(0.03, 15) * servers**0.5, dice.count(1, 3), servers, 500
    ).connect()
    open_ssh(flows)
    key = dice.pick(100, 140, 380, 500, 630)
    if dice.chance(0.7):
        flows.ask(key, key - 40, working=dice.between(1e-3, 0.03))
    flows.ask(key + dice.pick(0, 90, 400), dice.pick(28, 36, 32), working=dice.between(1e-3, 0.1))
    flows.ask(
        dice.count(50, 160),
        dice.pick(44, dice.count(300, 1200), dice.count(300, 1200)),
        working=dice.between(1e-3, 0.4),
    )
    commands = dice.around(dice.between(50, 1000), dice.pick(0, 0, 0.5), flows.count)
    flows.say([-44] * dice.pick(0, 1) + [0]).ask(commands, dice.pick(36, 72, 88, 108))
    shape, running = (flows.count, dice.pick(1, 1, 8)), dice.between(2e-3, 5)
    output = dice.around(dice.between(40, 20_000), dice.pick(0, 0.05, 1), shape)
    if dice.chance(0.3):
        flows.ask(output, dice.around(60, 0.4, shape), working=running / 10)
    else:
        flows.say(-output, running / shape[1])
    return [flows.say([-dice.count(70, 200), 36, dice.pick(0, 60)]).close(by_client=True)]


def ftp_transfers(scene: Scene) -> list[Flows]:
    """Each file has a connection of its own, to a new port."""
    dice = scene.dice
    files = dice.pick(1, 1, dice.count(2, 300))
    control = visits(
        scene, dice.between(0.03, 20) / files**0.7, dice.count(1, 5), most=max(30, 1000 // files)
    )
    greet(control.connect()).ask(dice.count(9, 25), dice.count(30, 70))
    control.ask(dice.count(10, 30), dice.count(20, 60), working=dice.between(1e-3, 0.1))
    for _ in range(dice.integers(1, 5)):
        control.ask(dice.count(5, 12), dice.count(15, 120))
    pause, begun = dice.between(2e-3, 1), control.now.copy()
    names = dice.around(18, dice.pick(0, 0.2), (control.count, files, 1))
    script = [6, -dice.count(45, 52), 0, -dice.count(40, 60), -24] + names * [0, 0, 1, -1, 0]
    control.say(script.reshape(control.count, -1), pause / 5).ask(6, 14).close()
    starts = (begun[:, None] + (control.now - begun)[:, None] * np.arange(files) / files).ravel()[
        :3000
    ]
    ports = dice.integers(dice.pick(1024, 30_000, 50_000), 51_000, len(starts))
    data = Flows(dice, starts, np.repeat(control.clients, files)[:3000], SERVER, ports).connect()
    sign = dice.pick(1, -1, -1)
    data.say(sign * dice.around(dice.between(30, 20_000), dice.pick(0, 1), (data.count, 1)))
    return [control, data.close(by_client=sign > 0)]


def many_services(scene: Scene) -> list[Flows]:
    """Two hosts that talk on many ports, as a cluster's nodes or a device and its hub do."""
    dice = scene.dice
    protocol = dice.pick({}, {"protocol": UDP})
    flows = visits(scene, dice.between(0.1, 100), 1, dice.count(1, 5), **protocol)
    ports = np.array([service_port(dice) for _ in range(dice.count(3, 200))])
    which = dice.integers(len(ports), size=flows.count)
    flows.ports, closed = ports[which], which < min(5, len(ports) * dice.uniform(0, 0.4))
    if not protocol:
        flows.connect(refused=closed)
    flows.ask(dice.count(20, 1500, len(ports))[which], dice.around(400, 1, flows.count) * ~closed)
    return [flows if protocol else flows.close()]
