"""Packets for tests, made without the trainer's simulation: it cannot vouch for itself."""

import struct
from ipaddress import ip_address

import numpy as np

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.packet import ACK, FIN, PACKET, PSH, RST, SYN, TCP

START = 1_700_000_000
ATTACKER, VICTIM = "203.0.113.9", "192.0.2.1"


def hosts(first, count):
    return int(ip_address(first)) + np.arange(count)


def packets(seconds, source, target, source_port, target_port, flags=SYN, **fields):
    """Each argument is one value, or one for each packet."""
    ends = [int(ip_address(end)) if isinstance(end, str) else end for end in (source, target)]
    made = np.zeros(np.broadcast(seconds, *ends, source_port, target_port).size, PACKET)
    made["time"] = (START + np.asarray(seconds)) * 1e6
    made["source_low"], made["target_low"] = (end | IPV4_PREFIX for end in ends)
    made["source_port"], made["target_port"], made["flags"] = source_port, target_port, flags
    for name, value in ({"protocol": TCP, "header": 20, "window": 1024} | fields).items():
        made[name] = value
    return made


def merged(*parts):
    joined = np.concatenate(parts, dtype=PACKET)
    return joined[np.argsort(joined["time"], kind="stable")]


def scan(ports=1000, at=0, source=ATTACKER, target=VICTIM, rate=500):
    times, numbers = at + np.arange(ports) / rate, np.arange(ports) + 1
    probes = packets(times, source, target, 40_000, numbers, header=24)
    return merged(probes, packets(times + 1e-3, target, source, numbers, 40_000, RST | ACK))


def forged_flood(count, rate=20_000, target=VICTIM):
    ports = np.random.default_rng(0).integers(1024, 65_536, count)
    return packets(np.arange(count) / rate, hosts("20.0.0.0", count), target, ports, 80)


def visits(times, clients, replies, request=300, server=VICTIM, port=80, guess=1, **fields):
    """Whole connections with one request each. `guess` is what the client acknowledges."""
    ports = 10_000 + np.arange(len(times)) % 50_000
    out, back = (clients, server, ports, port), (server, clients, port, ports)
    steps = [
        (out, SYN, {"header": 40}),
        (back, SYN | ACK, {"header": 40}),
        (out, ACK, {"acknowledged": guess}),
        (out, PSH | ACK, {"payload": request}),
        (back, PSH | ACK, {"payload": replies}),
        (out, FIN | ACK, {}),
        (back, FIN | ACK, {}),
        (out, ACK, {}),
    ]
    return merged(
        *(
            packets(times + step * 2e-3, *ends, flags, **more, **fields)
            for step, (ends, flags, more) in enumerate(steps)
        )
    )


def busy_server(count=5000, rate=200):
    random = np.random.default_rng(1)
    clients = random.choice(hosts("198.51.0.0", 800), count)
    sizes = random.integers(200, 900, count), random.lognormal(7, 1, count)
    return visits(np.arange(count) / rate, clients, sizes[1], sizes[0])


def save(path, made):
    """As a capture of raw IPv4 headers."""
    parts = [struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101)]
    for p in made:
        size = 20 + int(p["header"]) + int(p["payload"])
        ends = (int(p[end]) & 0xFFFFFFFF for end in ("source_low", "target_low"))
        numbers = p[["source_port", "target_port", "sequence", "acknowledged"]].item()
        parts.append(struct.pack("<4I", *divmod(int(p["time"]), 10**6), 40, size))
        parts.append(struct.pack("!BxH4xBB2xII", 0x45, size, 64, TCP, *ends))
        parts.append(struct.pack("!HHIIBBH4x", *numbers, p["header"] << 2, p["flags"], p["window"]))
    path.write_bytes(b"".join(parts))
    return path
