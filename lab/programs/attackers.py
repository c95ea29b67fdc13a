"""Shapes of attack that Debian's test tools do not make. They know only the lab's addresses."""

import asyncio
import itertools
import socket
import struct

from lab.network import V4
from lab.programs.peer import FILES, SINK_PORTS
from lab.programs.talking import arrivals, connection, datagram_socket, fetch, play, workers

SYN, SYN_ACK = 0x02, 0x12
USUAL_OPTIONS = bytes.fromhex("020405b4 0402 080a0000000100000000 01 030307")


def sources_of(dice, at):
    return dice.choice([[at.attacker], [at.attacker], dice.hosts(at.bots, dice.count(2, 12))])


async def send_forged(dice, protocol, segment, sources):
    """Send `segment()` from IPv4 addresses of the lab's that no host answers for."""
    raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW)
    sources = [socket.inet_aton(source) for source in dice.hosts(V4.forged, sources)]
    rate = dice.between(300, 8000)
    while True:
        for _ in range(round(rate / 50)):
            ends, body = dice.choice(sources) + socket.inet_aton(V4.server), bytearray(segment())
            if protocol == socket.IPPROTO_TCP:
                summed = ends + struct.pack("!HH", protocol, len(body)) + body
                body[16:18] = (-int.from_bytes(summed) % 0xFFFF).to_bytes(2)
            head = struct.pack("!BBHHHBBH", 0x45, 0, 0, 0, 0, 64, protocol, 0)
            raw.sendto(head + ends + body, (V4.server, 0))
        await asyncio.sleep(0.02)


async def forged_syns(dice, _at):
    reflected, port = dice.chance(0.25), dice.choice([80, 80, 443, 81])
    options = dice.choice([b"", b"", USUAL_OPTIONS[:4], USUAL_OPTIONS])
    flags = SYN_ACK if reflected else dice.choice([SYN, SYN, SYN | 0xC0])

    def segment():
        ports = (dice.randrange(1024, 65_536), port)[:: -1 if reflected else 1]
        size = (20 + len(options)) << 2
        return (
            struct.pack("!HHIIBBHI", *ports, dice.getrandbits(32), 0, size, flags, 512, 0) + options
        )

    await send_forged(dice, socket.IPPROTO_TCP, segment, dice.choice([300, 60_000, 60_000]))


async def forged_datagrams(dice, _at):
    """Junk from forged addresses, or the answers of reflectors to questions never asked."""
    source_port, port = dice.choice([0, 0, 53, 123, 1900, 11_211]), dice.choice([0, 80, 53, 514])
    least, spread = dice.count(100 if source_port else 1, 1200), dice.choice([0, 0, 250])

    def segment():
        ports = [fixed or dice.randrange(1024, 65_536) for fixed in (source_port, port)]
        size = least + dice.randint(0, spread)
        return struct.pack("!4H", *ports, size + 8, 0) + bytes(size)

    await send_forged(dice, socket.IPPROTO_UDP, segment, dice.choice([500, 5000, 60_000]))


async def datagram_flood(dice, at):
    """As fast as a script can send, from a few sockets, to one port or to any."""
    senders = [datagram_socket(at.attacker) for _ in range(dice.count(5, 100))]
    port, payload = dice.choice([0, 80, *SINK_PORTS]), bytes(dice.count(10, 1400))
    burst = dice.count(60, 200)
    while True:
        for _ in range(burst):
            dice.choice(senders).sendto(payload, (at.server, port or dice.randrange(1, 65_536)))
        await asyncio.sleep(0.01)


async def connection_flood(dice, at):
    sources = sources_of(dice, at)

    async def connect():
        async with connection(dice.choice(sources), at.server, 80):
            pass

    await arrivals(dice, dice.between(80, 800) + 30 * len(sources), connect)


async def request_flood(dice, at):
    """One page over and over, with headers that may change to get past a cache."""
    sources, port = sources_of(dice, at), dice.choice([80, 80, 443])
    page, headers, spread = (
        dice.randrange(FILES),
        dice.between(1, 350),
        dice.choice([0, 0, 120]),
    )
    close, linger = dice.chance(0.6), dice.choice([0, 0, 3])

    async def request():
        async with connection(dice.choice(sources), at.server, port) as stream:
            await fetch(stream, page, headers + dice.randint(0, spread), close=close)
            await asyncio.sleep(linger)

    await arrivals(dice, dice.between(60, 600) + 30 * len(sources), request)


async def slowloris(dice, at):
    sources, port = sources_of(dice, at)[:4], dice.choice([80, 80, 8080, 443])
    interval, pieces = dice.between(3, 100), dice.choice([1, 1, 3])
    opening = b"GET / HTTP/1.1\r\nX: " + b"x" * dice.count(5, 250) + b"\r\n"
    lines = [opening] if pieces == 1 else [*opening.splitlines(True), b"Accept: */*\r\n"]

    async def hold():
        async with connection(dice.choice(sources), at.server, port) as (_, writer):
            for line in itertools.chain(lines, itertools.repeat(None)):
                await asyncio.sleep(0 if line else interval)
                writer.write(line or b"X-a: %d\r\n" % dice.count(1, 5000))
                await writer.drain()

    await workers(dice.count(60, 400) * len(sources), hold, pause=1)


async def probe_web(dice, at):
    """A scanner or an injection tool: one request after another, each a little different."""
    port, each = dice.choice([80, 80, 443]), dice.choice([1, 1, 1, 20, 100])
    path = dice.choice(["missing", "missing", "login", f"{dice.randrange(FILES)}?id="])
    headers, spread = dice.between(40, 400), dice.choice([10, 30, 150])
    threads, rate = dice.choice([1, 1, 4, 10]), dice.between(12, 80)

    async def probe():
        async with connection(at.attacker, at.server, port) as stream:
            for _ in range(each):
                await fetch(stream, path, headers + dice.randint(0, spread), close=each == 1)
                await asyncio.sleep(threads / rate if each == 1 else 0.003 * threads)

    await workers(threads, probe)


BEHAVIOURS = {
    behaviour.__name__: behaviour
    for behaviour in (
        *(forged_syns, forged_datagrams, datagram_flood, connection_flood),
        *(request_flood, slowloris, probe_web),
    )
}

if __name__ == "__main__":
    play(BEHAVIOURS)
