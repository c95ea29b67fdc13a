"""Made-up traffic, as a list of who sends what and when. `generate` turns it into captures."""

import numpy as np
from numba import njit

from elmwatch.capture.packet import ACK, FIN, ICMP, PSH, RST, SYN, TCP, UDP

FLOW = np.dtype(
    [
        ("start", "f8"),  # seconds, as all times here
        ("addresses", "u4", (2,)),  # the client's, then the server's
        ("ports", "u2", (2,)),
        ("protocol", "u1"),
    ],
    align=True,
)
EVENT = np.dtype(
    [
        ("time", "f8"),
        ("flow", "u4"),
        ("sequence", "u4"),
        ("acknowledged", "u4"),
        ("payload", "u2"),
        ("flags", "u1"),
        ("sender", "u1"),
    ]
)
_TALK = np.dtype([("count", "i8"), ("flow", "i8"), ("now", "f8"), ("sequences", "u4", (2,))])
CLIENT, SERVER = 0, 1

FLOWS_A_SECOND, FLOOD_FLOWS_A_SECOND = 3_000, 100_000
_CLIENTS, _SERVERS, _RESOLVERS = 30_000, 50_000, 4
_CLIENT_NETWORK, _SERVER_NETWORK, _RESOLVER_NETWORK = 0x0A010000, 0xC6120000, 0x0A000001
_SEGMENT = 1400
_SERVICES = np.array(
    [
        (TCP, 443, 0.46),
        (UDP, 53, 0.33),
        (UDP, 443, 0.08),
        (TCP, 80, 0.06),
        (TCP, 993, 0.02),
        (TCP, 5432, 0.02),
        (TCP, 22, 0.01),
        (UDP, 123, 0.01),
        (ICMP, 0, 0.01),
    ],
    [("protocol", "u1"), ("port", "u2"), ("share", "f8")],
)


def ordinary_mix(packets: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A campus's flows and their packets: most flows are tiny, and a few carry most packets."""
    random, count = np.random.default_rng(seed), packets // 8 + 100
    flows = _new_flows(random, count, FLOWS_A_SECOND)
    services = random.choice(_SERVICES, count, p=_SERVICES["share"])
    flows["protocol"], flows["ports"][:, SERVER] = services["protocol"], services["port"]
    busyness, popularity = random.lognormal(0, 1, _CLIENTS), 1 / (np.arange(_SERVERS) + 20)
    clients = _CLIENT_NETWORK + random.choice(_CLIENTS, count, p=busyness / busyness.sum())
    servers = _SERVER_NETWORK + random.choice(_SERVERS, count, p=popularity / popularity.sum())
    resolvers = _RESOLVER_NETWORK + clients % _RESOLVERS
    flows["addresses"] = np.c_[clients, np.where(services["port"] == 53, resolvers, servers)]
    events = np.empty(packets, EVENT)
    events = events[: _converse(flows, events, np.zeros(1, _TALK), seed)]
    return flows, events.take(np.argsort(events["time"], kind="stable"))


def forged_flood(packets: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """SYNs to one server, each from another address."""
    random = np.random.default_rng(seed)
    flows = _new_flows(random, packets, FLOOD_FLOWS_A_SECOND)
    flows["addresses"][:, CLIENT] = random.integers(11 << 24, 100 << 24, packets)
    flows["addresses"][:, SERVER], flows["ports"][:, SERVER] = _SERVER_NETWORK, 80
    flows["protocol"] = TCP
    events = np.zeros(packets, EVENT)
    events["time"], events["flow"], events["flags"] = flows["start"], np.arange(packets), SYN
    events["sequence"] = random.integers(0, 1 << 32, packets)
    return flows, events


def _new_flows(random: np.random.Generator, count: int, rate: int) -> np.ndarray:
    flows = np.zeros(count, FLOW)
    flows["start"] = random.exponential(1 / rate, count).cumsum()
    flows["ports"][:, CLIENT] = random.integers(32768, 61000, count)
    return flows


@njit(cache=True)
def _converse(flows, events, talks, seed):
    np.random.seed(seed)
    talk = talks[0]
    for index, flow in enumerate(flows):
        if talk.count == len(events):
            break
        talk.flow, talk.now = index, flow.start
        talk.sequences[:] = np.random.randint(0, 1 << 32, 2)
        delay = np.random.lognormal(np.log(0.012), 0.8)  # one way
        port = flow.ports[SERVER]
        if flow.protocol == TCP:
            _connection(events, talk, delay)
        elif port == 443:
            _exchanges(events, talk, delay, 30)
        elif port == 53:
            question = np.random.randint(28, 70)
            _send(events, talk, CLIENT, 0, question, 0)
            _send(events, talk, SERVER, 0, question + np.random.randint(16, 160), delay)
        else:
            for _ in range(np.random.randint(1, 5) if flow.protocol == ICMP else 1):
                _send(events, talk, CLIENT, 0, 48, 1)
                _send(events, talk, SERVER, 0, 48, 2 * delay)
    return talk.count


@njit(cache=True)
def _connection(events, talk, delay):
    _send(events, talk, CLIENT, SYN, 0, 0)
    if np.random.random() < 0.005:
        _send(events, talk, SERVER, RST | ACK, 0, 2 * delay)
        return
    _send(events, talk, SERVER, SYN | ACK, 0, 2 * delay)
    _send(events, talk, CLIENT, ACK, 0, 1e-4)
    _exchanges(events, talk, delay, 0)
    closer, pause = np.random.randint(2), min(np.random.lognormal(0, 2), 45)
    if np.random.random() < 0.1:
        _send(events, talk, CLIENT, RST | ACK, 0, pause)
        return
    _send(events, talk, closer, FIN | ACK, 0, pause)
    _send(events, talk, 1 - closer, FIN | ACK, 0, delay)
    _send(events, talk, closer, ACK, 0, delay)


@njit(cache=True)
def _exchanges(events, talk, delay, receipt_size):
    """Requests and answers, both heavy-tailed: in their number and in the answers' size."""
    rounds = min(int(1 + 2 * np.random.pareto(1.25)), 20_000)
    thinking = min(np.random.lognormal(-1.5, 1.2), 100 / rounds)
    for turn in range(rounds):
        request = min(int(np.random.lognormal(5.9 if turn == 0 else 4.6, 0.6)) + 1, _SEGMENT)
        pause = np.random.exponential(thinking) if turn else 1e-4
        _send(events, talk, CLIENT, PSH | ACK, request, pause)
        _send(events, talk, SERVER, ACK, receipt_size, 2 * delay)
        left = min(int(np.random.lognormal(7.2 if turn == 0 else 5.0, 1.4)) + 1, 50_000_000)
        talk.now += np.random.exponential(0.02)
        while left:
            size = min(left, _SEGMENT)
            left -= size
            _send(events, talk, SERVER, ACK if left else PSH | ACK, size, 2e-4)
            _send(events, talk, CLIENT, ACK, receipt_size, 5e-5)


@njit(cache=True)
def _send(events, talk, sender, flags, payload, after):
    if talk.count == len(events):
        return
    event = events[talk.count]
    talk.count += 1
    talk.now += after
    event.time, event.flow, event.sender = talk.now, talk.flow, sender
    event.flags, event.payload, event.sequence = flags, payload, talk.sequences[sender]
    event.acknowledged = talk.sequences[1 - sender] if flags & ACK else 0
    talk.sequences[sender] += payload + (flags & (SYN | FIN) != 0)
