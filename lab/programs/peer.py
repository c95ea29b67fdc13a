"""The server's end of made-up services, and a login page behind nginx.

In a made-up service each message says how long it is, how long its reply is, and how soon.
"""

import asyncio
import contextlib
import random
import re
import resource
import struct
import sys

FILES = 200  # nginx and vsftpd serve files named 0 to 199
MESSAGE = struct.Struct("!HHB")  # own size, size of the reply, hundredths of a second to wait
GREETING_PORTS = (25, 110, 3306)  # the server speaks first
SERVICE_PORTS = (*GREETING_PORTS, 1883, 5432, 6379, 8443, 9100)
ECHO_PORTS = range(40_000, 40_064)  # TCP and UDP, for peers and media
SINK_PORTS = (514, 8125, 5004)  # UDP that is never answered


def message(size, reply, wait=0.0):
    size = min(max(int(size), MESSAGE.size), 0xFFFF)
    return MESSAGE.pack(size, min(int(reply), 0xFFFF), min(int(wait * 100), 255)).ljust(size, b"\0")


def allow_many_sockets():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))


def service(greeting):
    async def converse(reader, writer):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            writer.write(bytes(greeting))
            while True:
                size, reply, wait = MESSAGE.unpack(await reader.readexactly(MESSAGE.size))
                await reader.readexactly(max(0, size - MESSAGE.size))
                await asyncio.sleep(wait / 100)
                writer.write(bytes(reply))

    return converse


def login_page(size, wait):
    async def refuse(reader, writer):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            head = await reader.readuntil(b"\r\n\r\n")
            if length := re.search(rb"Content-Length: (\d+)", head):
                await reader.readexactly(int(length[1]))
            await asyncio.sleep(wait)
            writer.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % size)
            writer.write(b"wrong".ljust(size))

    return refuse


class Echo(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self.reply = transport.sendto

    def datagram_received(self, datagram, sender):
        self.reply(bytes(len(datagram) or 20), sender)


async def serve(rng):
    loop = asyncio.get_running_loop()
    page = login_page(rng.randint(50, 6000), rng.choice([0, 0.02, 0.2]))
    await asyncio.start_server(page, "127.0.0.1", 8000, backlog=4096)
    for port in SINK_PORTS:
        await loop.create_datagram_endpoint(asyncio.DatagramProtocol, ("::", port))
    for port in ECHO_PORTS:
        await loop.create_datagram_endpoint(Echo, ("::", port))
    for port in (*ECHO_PORTS, *SERVICE_PORTS):
        greeting = rng.randint(20, 110) if port in GREETING_PORTS else 0
        await asyncio.start_server(service(greeting), port=port, backlog=4096)
    await asyncio.Event().wait()


if __name__ == "__main__":
    allow_many_sockets()
    asyncio.run(serve(random.Random(sys.argv[1])))
