"""Hosts as unnamed network namespaces, which have no route out and vanish with the test."""

import ctypes
import os
import socket
import subprocess
from contextlib import contextmanager

CLONE_NEWNET = 0x40000000
PORT = 7000
libc = ctypes.CDLL(None, use_errno=True)


def _check(status):
    if status:
        raise OSError(ctypes.get_errno(), "cannot change the network namespace")


def _current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextmanager
def _returning():
    home = _current()
    try:
        yield
    finally:
        _check(libc.setns(home, CLONE_NEWNET))
        os.close(home)


class Host:
    def __init__(self):
        with _returning():
            _check(libc.unshare(CLONE_NEWNET))
            self._namespace = _current()
            self._server = socket.create_server(
                ("::", PORT), family=socket.AF_INET6, dualstack_ipv6=True, backlog=4096
            )
        self.ip("link set lo up")

    def close(self):
        self._server.close()
        os.close(self._namespace)

    @contextmanager
    def inside(self):
        """Threads, processes and sockets made in the block stay in the namespace."""
        with _returning():
            _check(libc.setns(self._namespace, CLONE_NEWNET))
            yield

    def ip(self, *commands):
        with self.inside():
            subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def attach(self, leaf, subnet):
        """This host gets address 1 in the subnet, and the leaf gets address 2."""
        name = f"link{subnet}"
        far_end = f"/proc/{os.getpid()}/fd/{leaf._namespace}"
        self.ip(f"link add {name} type veth peer name {name} netns {far_end}")
        for host, number in ((self, 1), (leaf, 2)):
            host.ip(
                f"address add 10.0.{subnet}.{number}/24 dev {name}",
                f"address add fd00:{subnet}::{number}/64 dev {name} nodad",
                f"link set {name} up",
            )
        leaf.ip(
            f"route add 10.0.0.0/16 via 10.0.{subnet}.1",
            f"route add fd00::/16 via fd00:{subnet}::1",
        )

    def reaches(self, address, seconds=0.3):
        with self.inside():
            try:
                socket.create_connection((address, PORT), seconds).close()
            except TimeoutError:
                return False
        return True
