"""Ordinary web traffic at volumes that a careless detector takes for an attack."""

import asyncio
import socket
import struct

from lab.programs.peer import FILES, SERVICE_PORTS
from lab.programs.talking import arrivals, ask, attempt, connection, fetch, play, workers

WEB_PORTS = (80, 80, 8080, 443)


async def browse(dice, source, target, port):
    """A page load: a few connections, some never used, that linger afterwards."""
    headers, linger = dice.between(150, 900), dice.choice([0, 0, 2, 10, 60])

    async def strand():
        async with connection(source, target, port) as stream:
            for _ in range(dice.choice([0, 1, 1, 1, 1, 2, 2, 3, 5, 9])):
                path = dice.randrange(FILES) if dice.chance(0.95) else "missing"
                await fetch(stream, path, headers * dice.uniform(0.8, 1.3))
                await asyncio.sleep(dice.between(0.002, 1))
            await asyncio.sleep(linger)

    await asyncio.gather(*(attempt(strand()) for _ in range(dice.randint(1, 6))))


async def look_up(dice, source, target):
    labels = [b"x" * dice.randint(3, 30), b"lab" if dice.chance(0.85) else b"none"]
    name = b"".join(bytes([len(label)]) + label for label in labels)
    head = struct.pack("!6H", dice.getrandbits(16), 0x100, 1, 0, 0, 0)
    await ask(source, target, 53, head + name + struct.pack("!BHH", 0, dice.choice([1, 28]), 1), 2)


async def busy_web_server(dice, at):
    clients, port = dice.hosts(at.clients, dice.count(10, 20_000)), dice.choice(WEB_PORTS)
    rate = min(dice.between(5, 120), len(clients))
    await arrivals(dice, rate, lambda: browse(dice, dice.choice(clients), at.server, port))


async def small_office(dice, at):
    people, sites = dice.hosts(at.clients, 12), [at.server, *dice.hosts(at.servers, 5)]

    async def visit():
        await look_up(dice, person := dice.choice(people), at.server)
        await browse(dice, person, dice.choice(sites), dice.choice(WEB_PORTS))

    await arrivals(dice, dice.uniform(1, 2), visit)


async def api_clients(dice, at):
    """Many devices or users that each now and then make much the same request."""
    clients, port = dice.hosts(at.clients, dice.count(30, 20_000)), dice.choice(WEB_PORTS)
    files, headers, close = dice.count(1, 100), dice.between(10, 500), dice.chance(0.5)
    spread = dice.choice([0, 0.1, 0.5])

    async def call():
        async with connection(dice.choice(clients), at.server, port) as stream:
            await fetch(
                stream, dice.randrange(files), headers * (1 + spread * dice.random()), 0, close
            )

    await arrivals(dice, min(dice.between(20, 600), len(clients) * dice.between(0.1, 2)), call)


async def proxy(dice, at):
    """Everybody's requests from one address, on new connections or on a pool."""
    backends, port = dice.hosts(at.servers, dice.choice([1, 1, 2, 6])), dice.choice(WEB_PORTS)
    pool, rate = dice.choice([0, 0, 0, dice.count(4, 100)]), dice.between(10, 400)
    least = dice.between(20, 400)
    most, close, posts = least + dice.between(150, 1500), dice.chance(0.6), dice.choice([0, 0.1])

    async def forward():
        async with connection(at.client, dice.choice(backends), port) as stream:
            for _ in range(200 if pool else 1):
                body = dice.count(20, 5000) if dice.chance(posts) else 0
                path = "login" if body else dice.randrange(FILES)
                await fetch(stream, path, dice.uniform(least, most), body, close and not pool)
                await asyncio.sleep(dice.expovariate(rate / pool) if pool else 0)

    await (workers(pool, forward) if pool else arrivals(dice, rate, forward))


async def nat_gateway(dice, at):
    """An office behind one address: many sites, a few of them favourites and a few of them down."""
    sites = dice.hosts(at.servers, dice.count(5, 126))
    weights = [1 / rank for rank in range(1, len(sites) + 1)]
    down, dead = dice.uniform(0, 0.1), dice.hosts(at.site, 30)

    async def visit():
        await look_up(dice, at.client, at.server)
        [site] = [dice.choice(dead)] if dice.chance(down) else dice.choices(sites, weights)
        await browse(dice, at.client, site, dice.choice(WEB_PORTS))

    await arrivals(dice, dice.between(5, 80), visit)


async def resolver(dice, at):
    """Clients or a forwarder asking a resolver, or the resolver asking the world."""
    clients = dice.hosts(at.clients, dice.choice([1, 1, 20, 3000]))
    servers = dice.hosts(at.servers, dice.choice([1, 2, 126]))
    servers += dice.hosts(at.site, len(servers) // 10)
    rate = dice.between(30, 2500)
    await arrivals(dice, rate, lambda: look_up(dice, dice.choice(clients), dice.choice(servers)))


async def health_checks(dice, at):
    """Probes and metric scrapes on a timer, of hosts and ports that are mostly up."""
    backends = dice.hosts(at.servers, dice.choice([1, 3, 10, 40, 120]))
    backends += dice.hosts(at.site, int(len(backends) * dice.uniform(0, 0.15)))
    bare, reset = dice.chance(0.5), dice.chance(0.4)
    ports = dice.sample([80, 8080, *SERVICE_PORTS * bare], dice.randint(1, 6 if bare else 2))
    path, headers = dice.choice(["health", dice.randrange(FILES)]), dice.between(1, 200)
    checks = [(backend, port) for backend in backends for port in ports]
    interval = max(dice.between(0.3, 10), len(checks) / 150)

    async def check(backend, port):
        async with connection(at.client, backend, port, patience=2) as stream:
            if not bare:
                await fetch(stream, path, headers, close=True)
            elif reset:
                at_once = struct.pack("ii", 1, 0)
                stream[1].get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, at_once
                )

    def check_all():
        return asyncio.gather(*(attempt(check(*what)) for what in checks))

    if dice.chance(0.5):
        await arrivals(dice, 1 / interval, check_all, steady=True)
    await asyncio.gather(
        *(arrivals(dice, 1 / interval, lambda w=w: check(*w), True) for w in checks)
    )


async def idle_keep_alive(dice, at):
    sources, port = dice.hosts(at.clients, dice.choice([1, 1, 500])), dice.choice(WEB_PORTS)
    files, headers, pause = dice.count(1, FILES), dice.between(30, 700), dice.between(5, 100)

    async def stay():
        await asyncio.sleep(dice.uniform(0, ramp))
        async with connection(dice.choice(sources), at.server, port) as stream:
            while True:
                await fetch(stream, dice.randrange(files), headers * dice.uniform(0.9, 1.1))
                await asyncio.sleep(pause * dice.uniform(0.5, 1.5))

    ramp = dice.between(1, 30)
    await workers(dice.count(30, 600), stay)


BEHAVIOURS = {
    behaviour.__name__: behaviour
    for behaviour in (
        *(busy_web_server, small_office, api_clients, proxy, nat_gateway),
        *(resolver, health_checks, idle_keep_alive),
    )
}

if __name__ == "__main__":
    play(BEHAVIOURS)
