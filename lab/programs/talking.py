"""What the lab's ordinary clients and its attackers share: addresses, pacing, HTTP, datagrams."""

import asyncio
import contextlib
import math
import random
import re
import socket
import ssl
import sys
from ipaddress import ip_network

from lab.network import V4, V6
from lab.programs.peer import allow_many_sockets

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TLS.check_hostname, TLS.verify_mode = False, ssl.CERT_NONE  # the lab's certificate is self-signed
_TROUBLE = (OSError, EOFError, asyncio.LimitOverrunError)


class Dice(random.Random):
    def between(self, low, high):
        """Evenly spread over the orders of magnitude."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def count(self, low, high):
        return round(self.between(low, high))

    def chance(self, share):
        return self.random() < share

    def hosts(self, network, count):
        network = ip_network(network)
        numbers = range(1, network.num_addresses - 1)
        return [str(network[n]) for n in self.sample(numbers, min(count, len(numbers)))]


async def attempt(visit):
    with contextlib.suppress(*_TROUBLE):
        await visit


async def arrivals(dice, rate, visit, steady=False):
    """Begin `visit()` about `rate` times a second, until the program is stopped."""
    loop, running = asyncio.get_running_loop(), set()
    due = loop.time() + dice.random() / rate
    while True:
        await asyncio.sleep(due - loop.time())
        if len(running) < 5000:
            task = asyncio.create_task(attempt(visit()))
            running.add(task)
            task.add_done_callback(running.discard)
        due += 1 / rate if steady else dice.expovariate(rate)


async def workers(count, visit, pause=0.0):
    """Keep `count` visits going, each one after another."""

    async def work():
        while True:
            await attempt(visit())
            await asyncio.sleep(pause)

    await asyncio.gather(*(work() for _ in range(count)))


@contextlib.asynccontextmanager
async def connection(source, target, port, patience=20):
    opening = asyncio.open_connection(
        target, port, local_addr=(source, 0), ssl=TLS if port == 443 else None
    )
    reader, writer = await asyncio.wait_for(opening, patience)
    with contextlib.closing(writer):
        yield reader, writer


async def fetch(stream, path, headers, body=0, close=False):
    """One HTTP request with about `headers` bytes of headers, and its whole answer."""
    reader, writer = stream
    lines = [
        f"{'POST' if body else 'GET'} /{path} HTTP/1.1",
        "Host: lab",
        "X: " + "x" * int(headers),
    ]
    lines += [f"Content-Length: {body}"] * bool(body) + ["Connection: close"] * close
    writer.write("\r\n".join([*lines, "", "x" * body]).encode())
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))


def datagram_socket(source, port=0):
    sender = socket.socket(socket.AF_INET6 if ":" in source else socket.AF_INET, socket.SOCK_DGRAM)
    sender.setblocking(False)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    sender.bind((source, port))
    return sender


async def ask(source, target, port, payload, tries=1, patience=1.0):
    """Send a datagram from a new port, and again while there is no answer."""
    with datagram_socket(source) as sender:
        for _ in range(tries):
            sender.sendto(payload, (target, port))
            with contextlib.suppress(TimeoutError):
                answer = asyncio.get_running_loop().sock_recv(sender, 2048)
                return await asyncio.wait_for(answer, patience)


def play(behaviours):
    """Run the behaviour named on the command line: NAME SEED 4|6."""
    name, seed, version = sys.argv[1:]
    allow_many_sockets()
    asyncio.run(behaviours[name](Dice(seed), V6 if version == "6" else V4))
