"""Ordinary traffic, above all the kinds that have something in common with an attack."""

import numpy as np

from elmwatch.capture.packet import ACK, ICMP, TCP, UDP
from elmwatch_trainer.captures.simulation.flows import Flows
from elmwatch_trainer.captures.simulation.parts import (
    SERVER,
    Play,
    Scene,
    greet,
    open_ssh,
    secure,
    service_port,
    steps,
)

MULTICAST = 224 << 24 | 251


def _visits(
    scene: Scene, rate: float, clients: int, servers: int = 1, most: int = 4000, **kind: int
) -> Flows:
    starts = scene.arrivals(rate, most)
    ends = (
        scene.hosts(scene.client, clients, len(starts)),
        scene.hosts(SERVER, servers, len(starts)),
    )
    return Flows(scene.dice, starts, *ends, scene.port, **kind)


def _failing(flows: Flows, share: float) -> Flows:
    """Some servers are down, and now and then any connection fails."""
    dice = flows.dice
    down = (flows.servers != SERVER) & dice.chance(share, 1000)[flows.servers % 1000]
    down |= dice.chance(dice.pick(0, 0, 0.02), flows.count)
    closed = dice.chance(0.5)
    return flows.connect(refused=down & closed, silent=down & (not closed))


def browsing(scene: Scene) -> list[Flows]:
    """A busy web server, an office behind NAT, or one browser."""
    dice = scene.dice
    crowd = dice.chance(0.5)
    clients, servers = (
        (dice.count(10, 1e5), 1) if crowd else (dice.count(1, 3), dice.count(2, 3000))
    )
    loads = _visits(
        scene, dice.between(0.2, min(3000, clients * servers * 2)), clients, servers, 700
    )
    of = np.repeat(np.arange(loads.count), dice.count(1, dice.pick(2, 6, 30), loads.count))[:2500]
    starts = loads.now[of] + dice.exponential(dice.between(0.01, 1), len(of))
    flows = Flows(dice, starts, loads.clients[of], loads.servers[of], scene.port)
    secure(_failing(flows, dice.uniform(0, 0.12)), spread=dice.pick(0, 0.2))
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
    return [flows.close(dice.pick(0, dice.between(0.01, 90, flows.count), 5, 65))]


def proxy(scene: Scene) -> list[Flows]:
    """Everybody's requests from one address: a proxy, a crawler or a service's client."""
    dice = scene.dice
    each = dice.pick(1, 1, 1, dice.count(2, 600))
    flows = _visits(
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
    _failing(flows, 0)
    if dice.chance(0.3):  # the server falls behind for a while
        since = flows.now - dice.choice(flows.now)
        flows.now += np.clip(np.minimum(since, dice.between(2, 20) - since), 0, dice.between(1, 8))
    working = dice.between(1e-4, dice.between(1e-3, 3), shape)
    secure(flows).ask(requests, dice.choice(pages, shape), thinking, working)
    return [flows.close(dice.pick(0, 0, 0, 30))]


def polling(scene: Scene) -> list[Flows]:
    """Devices, scripts, health checks and metric scrapes: much the same request, at a mild pace."""
    dice = scene.dice
    clients, servers = dice.pick((1, 1), (1, dice.count(2, 500)), (dice.count(2, 50_000), 1))
    spread = dice.pick(0, 0, dice.between(0.003, 0.3))
    fastest = 6 if spread and clients * servers < 10 else 18
    flows = _visits(
        scene,
        min(dice.between(0.05, fastest) * clients * servers, dice.between(50, 5000)),
        clients,
        servers,
    )
    if servers > 1:
        flows.ports = scene.port + dice.integers(dice.pick(1, 1, 3, 8), size=flows.count)
    secure(_failing(flows, dice.uniform(0, 0.2)), 0.3)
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


def chatter(scene: Scene) -> list[Flows]:
    """The same short exchange over one connection for ever: a controller, a cache, a desktop."""
    dice = scene.dice
    flows = _visits(scene, dice.between(0.2, 100), dice.count(1, 30), most=30).connect()
    flows.alive &= np.arange(flows.count) < dice.count(1, 30)
    if dice.chance(0.5):
        secure(flows).ask(dice.count(10, 500), dice.count(10, 500))
    shape, is_short = (flows.count, dice.count(50, 800)), dice.chance(0.6)
    requests = dice.around(dice.between(4, 900), dice.pick(0, 0, 0.03, 0.4), shape)
    replies = dice.around(dice.between(2, 90 if is_short else 9000), dice.pick(0, 0, 0.4), shape)
    return [flows.ask(requests, replies, 1 / dice.between(1, 2000 if is_short else 3)).close()]


def port_checks(scene: Scene) -> list[Flows]:
    """A monitor that connects, at most reads a greeting, and leaves."""
    dice = scene.dice
    clients, servers, ports = (
        dice.count(1, 5),
        dice.pick(1, dice.count(2, 300)),
        dice.pick(1, 1, dice.count(2, 10)),
    )
    rate = dice.between(0.03, 10 if servers * ports == 1 else 2) * clients * servers * ports
    flows = _visits(scene, min(rate, 400), clients, servers)
    flows.ports = scene.port + dice.integers(ports, size=flows.count) * 101
    if dice.chance(0.4):  # all of them at once, on a timer
        interval = clients * servers * ports / rate
        flows.now = flows.now // interval * interval + dice.uniform(0, 0.1, flows.count)
    _failing(flows, dice.uniform(0, 0.2))
    if dice.chance(0.3):
        greet(flows).ask(dice.pick(0, 6, 25), dice.pick(0, 14, 900))
    return [flows.close(by_client=True)]


def staying(scene: Scene) -> list[Flows]:
    """Idle keep-alive connections, WebSockets and long polls."""
    dice = scene.dice
    clients, is_secure = dice.pick(1, 1, dice.count(2, 5000)), dice.chance(0.4)
    kind = dice.pick("idle", "idle", "ping", "ping", "heartbeat", "push", "poll")
    flows = _visits(scene, dice.between(1, 1000), clients, most=dice.count(30, 1500))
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


def database(scene: Scene) -> list[Flows]:
    """Logins that succeed: a database, a cache or a mail server."""
    dice = scene.dice
    each = dice.pick(dice.count(1, 10), dice.count(1, 10), dice.count(50, 1500))
    flows = _visits(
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
    flows = _visits(scene, dice.between(0.05, 10), dice.count(1, 30), most=dice.count(30, 80))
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
    flows = _visits(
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
    control = _visits(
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


def retrying(scene: Scene) -> list[Flows]:
    """Clients of a service that is down."""
    dice = scene.dice
    clients, servers = dice.pick(1, 1, dice.count(2, 2000)), dice.pick(1, 1, dice.count(2, 8))
    if dice.chance(0.25):
        flows = _visits(
            scene, min(dice.between(0.1, 5) * clients, 40), clients, servers, protocol=UDP
        )
        return [flows.say([dice.count(20, 300)] * dice.count(1, 4), dice.between(0.5, 5))]
    rate = min(dice.between(0.1, 25) * clients, dice.between(30, 250))
    flows = _visits(scene, rate, clients, servers)
    flows.syn_header = flows.syn_header if rate < 3 * clients**0.3 else 40
    closed = dice.chance(0.6)
    return [flows.connect(refused=closed, silent=not closed)]


def stray_probes(scene: Scene) -> list[Flows]:
    """What every address on the Internet gets all day: a probe or two from each of many hosts."""
    dice = scene.dice
    protocol = dice.pick(TCP, TCP, UDP)
    flows = _visits(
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
    flows = _visits(scene, dice.between(1, fastest), clients, servers, protocol=protocol)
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
    flows = _visits(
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
    flows = _visits(scene, rate, clients, protocol=UDP)
    flows.servers = flows.servers * 0 + (MULTICAST if to_group else SERVER)
    sizes = dice.around(dice.between(25, 600), dice.pick(0, 0.3), (flows.count, dice.count(1, 4)))
    return [flows.say(sizes, dice.between(1e-3, 1))]


def peers(scene: Scene) -> list[Flows]:
    """Peer-to-peer: many hosts, mostly on ports of their own, and many of them gone."""
    dice = scene.dice
    flows = _visits(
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


def many_services(scene: Scene) -> list[Flows]:
    """Two hosts that talk on many ports, as a cluster's nodes or a device and its hub do."""
    dice = scene.dice
    protocol = dice.pick({}, {"protocol": UDP})
    flows = _visits(scene, dice.between(0.1, 100), 1, dice.count(1, 5), **protocol)
    ports = np.array([service_port(dice) for _ in range(dice.count(3, 200))])
    which = dice.integers(len(ports), size=flows.count)
    flows.ports, closed = ports[which], which < min(5, len(ports) * dice.uniform(0, 0.4))
    if not protocol:
        flows.connect(refused=closed)
    flows.ask(dice.count(20, 1500, len(ports))[which], dice.around(400, 1, flows.count) * ~closed)
    return [flows if protocol else flows.close()]


# A kind that is listed twice comes twice as often.
SERVED: list[Play] = [browsing, browsing, proxy, polling, staying, lookups]
ORDINARY = [*SERVED, proxy, proxy, polling, bursts, bursts, chatter, port_checks, port_checks]
ORDINARY += [staying, database, bulk, ssh_automation, ssh_automation, ftp_transfers, retrying]
ORDINARY += [retrying, lookups, streams, announcing, peers, traceroutes, many_services]
ORDINARY += [stray_probes, proxy, chatter, staying, ssh_automation, database]
