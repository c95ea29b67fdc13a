"""Ordinary traffic, other than the web's, that has something in common with an attack."""

import asyncio
import socket

from lab.network import INTERFACE
from lab.programs.peer import ECHO_PORTS, GREETING_PORTS, SERVICE_PORTS, SINK_PORTS, message
from lab.programs.talking import (
    arrivals,
    ask,
    attempt,
    connection,
    datagram_socket,
    play,
    workers,
)


async def exchange(stream, size, reply, wait=0.0):
    stream[1].write(message(size, reply, wait))
    await stream[0].readexactly(min(int(reply), 0xFFFF))


async def websockets(dice, at):
    """Long connections that open with a greeting each way and then only keep alive."""
    sources, interval = dice.hosts(at.clients, dice.choice([1, 1, 1000])), dice.between(2, 45)
    hello, welcome, ping = dice.between(40, 700), dice.between(4, 400), dice.between(5, 40)
    pong, ramp = dice.choice([0, 2, ping, dice.between(10, 500)]), dice.between(1, 30)

    async def stay():
        await asyncio.sleep(dice.uniform(0, ramp))
        async with connection(dice.choice(sources), at.server, 8443) as stream:
            await exchange(stream, hello, welcome)
            while True:
                await asyncio.sleep(interval * dice.uniform(0.8, 1.2))
                await exchange(stream, ping, pong)

    await workers(dice.count(30, 800), stay)


async def database(dice, at):
    """Clients of a database, cache or mail relay, which log in for every job or keep a pool."""
    sources, port = dice.hosts(at.clients, dice.choice([1, 1, 8])), dice.choice(SERVICE_PORTS)
    login = [(dice.between(15, 250), dice.between(8, 250)) for _ in range(dice.randint(1, 3))]
    asked, answered = dice.between(30, 1500), dice.between(20, 4000)
    pool, slowest = dice.choice([0, 0, dice.count(2, 60)]), dice.choice([0.011, 0.05, 1])

    async def job():
        async with connection(dice.choice(sources), at.server, port) as stream:
            if port in GREETING_PORTS:
                await stream[0].read(200)
            for sizes in login:
                await exchange(stream, *sizes)
            for _ in range(3000 if pool else dice.count(1, 10)):
                sizes = asked * dice.between(0.3, 3), answered * dice.between(0.1, 10)
                await exchange(stream, *sizes, dice.between(0.001, slowest))
                await asyncio.sleep(dice.expovariate(300 / pool) if pool else 0)

    await (workers(pool, job) if pool else arrivals(dice, dice.between(0.5, 80), job))


async def backups(dice, at):
    """Uploads that the server acknowledges only when they are done."""
    sources, pause = dice.hosts(at.clients, dice.count(1, 20)), dice.between(0.03, 0.5)

    async def upload():
        async with connection(dice.choice(sources), at.server, 9100) as stream:
            for _ in range(dice.count(3, 300)):
                await exchange(stream, dice.between(5000, 40_000), 0)
                await asyncio.sleep(pause)
            await exchange(stream, 20, 20)

    await workers(dice.count(1, 12), upload)


async def retries(dice, at):
    """Clients of a service that is down: its port is closed, or its host is gone."""
    sources = dice.hosts(at.clients, dice.choice([1, 1, 5, 40, 200]))
    servers = dice.hosts(dice.choice([at.servers, at.site]), dice.choice([1, 1, 3]))
    port, datagrams = dice.choice([123, 389, 1433, 5672, 27_017]), dice.chance(0.25)
    size, patience = dice.count(30, 200), dice.choice([0.9, 2, 5, 20])
    each = dice.between(0.2, 3 if datagrams else 15)

    async def retry():
        ends = dice.choice(sources), dice.choice(servers), port
        if datagrams:
            return await ask(*ends, bytes(size), tries=3)
        async with connection(*ends, patience):
            pass

    await arrivals(dice, min(each * len(sources), 120), retry, steady=dice.chance(0.5))


async def telemetry(dice, at):
    """Logs, metrics and media: datagrams that are never answered."""
    sources, port = dice.hosts(at.clients, dice.count(1, 300)), dice.choice(SINK_PORTS)
    senders, size = [datagram_socket(source) for source in sources], dice.between(60, 900)
    spread, new_ports = dice.choice([0, 0.5, 0.5]), dice.chance(0.3)

    async def report():
        payload = bytes(int(size * dice.uniform(1 - spread, 1 + spread)))
        if new_ports:
            return await ask(dice.choice(sources), at.server, port, payload, patience=0)
        dice.choice(senders).sendto(payload, (at.server, port))

    rate = min(len(sources) * dice.between(0.2, 3), 40) if new_ports else dice.between(20, 1200)
    await arrivals(dice, rate, report)


async def peer_to_peer(dice, at):
    """Many peers on ports of their own, most of them gone."""
    gone, sender = dice.uniform(0.2, 0.8), datagram_socket(at.client)

    async def call():
        alive = not dice.chance(gone)
        [peer] = dice.hosts(at.servers if alive else at.site, 1)
        port = dice.choice(ECHO_PORTS) if alive else dice.randrange(1024, 65_536)
        if dice.chance(0.6):
            return sender.sendto(bytes(dice.count(20, 300)), (peer, port))
        async with connection(at.client, peer, port, patience=5) as stream:
            for _ in range(dice.count(1, 20)):
                await exchange(stream, dice.between(17, 100), dice.between(5, 16_000), 0.1)

    await arrivals(dice, dice.between(2, 40), call)


async def discovery(dice, at):
    """Devices that announce themselves to a multicast group."""
    sources = dice.hosts(at.clients, dice.count(3, 400))
    group = ("ff02::fb", 5353, 0, socket.if_nametoindex(INTERFACE))
    own_port, size = dice.choice([0, 5353]), dice.between(40, 400)

    async def announce():
        with datagram_socket(dice.choice(sources), own_port) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, INTERFACE.encode())
            for _ in range(dice.randint(1, 3)):
                sender.sendto(
                    bytes(int(size)), group if ":" in at.client else ("224.0.0.251", 5353)
                )

    await arrivals(dice, dice.between(2, 80), announce)


async def traceroutes(dice, at):
    """One probe to each of a run of ports, as traceroute sends them."""
    size, at_once = dice.choice([12, 24, 32]), dice.choice([1, 16])

    async def trace():
        [source], [target] = dice.hosts(at.clients, 1), dice.hosts(at.site, 1)
        for first in range(33_434, 33_434 + dice.randint(20, 90), at_once):
            ports, wait = range(first, first + at_once), dice.between(0.01, 1)
            await asyncio.gather(
                *(attempt(ask(source, target, p, bytes(size), 1, wait)) for p in ports)
            )

    await arrivals(dice, 0.4, trace)


BEHAVIOURS = {
    behaviour.__name__: behaviour
    for behaviour in (
        *(websockets, database, backups, retries),
        *(telemetry, peer_to_peer, discovery, traceroutes),
    )
}

if __name__ == "__main__":
    play(BEHAVIOURS)
