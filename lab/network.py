"""Four hosts on a hub: server, attacker, clients and sensor. No host has a default route."""

import contextlib
import ctypes
import os
import secrets
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path

ROOT = Path(__file__).parent.parent
INTERFACE = "lab0"


@dataclass(frozen=True)
class Addresses:
    """Each host has one address on the hub, and answers for a range as if it were many hosts."""

    server: str
    attacker: str
    client: str
    servers: str  # all alive
    site: str  # holds `servers`; the rest of it is silent
    clients: str
    bots: str
    forged: str  # routed to the attacker, which ignores it


V4 = Addresses(
    *("10.99.0.1", "10.99.0.2", "10.99.0.3"),
    *("10.100.0.0/25", "10.100.0.0/16", "10.101.0.0/16", "10.102.0.0/16", "10.103.0.0/16"),
)
V6 = Addresses(
    *("fd99::1", "fd99::2", "fd99::3"),
    *("fd99:a::/121", "fd99:a::/112", "fd99:b::/112", "fd99:c::/112", "fd99:d::/112"),
)


class Host:
    def __init__(self, namespace):
        self.namespace = namespace
        self._processes = []
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        self.ip("link set lo up")

    def ip(self, *commands):
        batch = "\n".join(commands)
        subprocess.run(["ip", "-n", self.namespace, "-b", "-"], input=batch, text=True, check=True)

    def run(self, *command, seconds=60):
        """Run a short command to its end, and give its output."""
        done = self.start(*command, seconds=seconds, stdout=subprocess.PIPE, stderr=None, text=True)
        output, _ = done.communicate()
        if done.returncode:
            raise subprocess.CalledProcessError(done.returncode, command, output)
        return output

    def start(self, *command, seconds, **options):
        """Start a command that is stopped after `seconds`, even if the lab itself is killed."""
        bounded = ["timeout", "--kill-after=3", f"{seconds:.1f}", *map(str, command)]
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        process = subprocess.Popen(
            ["ip", "netns", "exec", self.namespace, *bounded], **{"cwd": ROOT, **quiet, **options}
        )
        self._processes.append(process)
        return process

    def program(self, name, *arguments, seconds, **options):
        command = [sys.executable, "-m", f"lab.programs.{name}", *arguments]
        return self.start(*command, seconds=seconds, **{"stderr": None, **options})

    @contextlib.contextmanager
    def entered(self):
        """This thread's new sockets and processes are on this host."""
        setns = ctypes.CDLL(None).setns
        with (
            Path("/proc/thread-self/ns/net").open() as home,
            Path("/run/netns", self.namespace).open() as host,
        ):
            if setns(host.fileno(), 0):
                raise OSError(f"cannot enter {self.namespace}")
            try:
                yield
            finally:
                setns(home.fileno(), 0)

    def remove(self):
        # Only what this lab started can be in its namespace, daemons' children included.
        for pid in subprocess.check_output(["ip", "netns", "pids", self.namespace]).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        for process in self._processes:
            process.wait()
        subprocess.run(["ip", "netns", "delete", self.namespace], check=True)


class Network(contextlib.ExitStack):
    """`round_trip` is in seconds, and lies between the hub and the server or the other hosts."""

    def __init__(self, round_trip=0.0, far_server=False, offload=True):
        super().__init__()
        self._name = f"elm{secrets.token_hex(3)}"
        self._link = round_trip, far_server, offload

    def __enter__(self):
        try:
            self._build(*self._link)
        except BaseException:
            self.close()
            raise
        return self

    def _build(self, round_trip, far_server, offload):
        self.hub, self.server, self.attacker, self.clients, self.sensor = (
            self._host(role) for role in ("hub", "server", "attacker", "clients", "sensor")
        )
        # A bridge that forgets every address at once repeats each frame on all its ports.
        for bridge in ("near", "far"):
            self.hub.ip(f"link add {bridge} up type bridge ageing_time 0 mcast_snooping 0")
        far = [self.server] if far_server else [self.attacker, self.clients]
        for port, host in enumerate([self.server, self.attacker, self.clients, self.sensor]):
            bridge = "far" if round_trip and host in far else "near"
            self.hub.ip(
                f"link add port{port} type veth peer name {INTERFACE} netns {host.namespace}",
                f"link set port{port} master {bridge} up",
            )
            host.ip(f"link set {INTERFACE} up")
            if not offload:
                host.run("ethtool", "-K", INTERFACE, "tso", "off", "gso", "off")
        for addresses in (V4, V6):
            self._address(addresses)
        if round_trip:
            for bridge in ("near", "far"):
                tap = f"{bridge}-tap"
                self.hub.ip(f"tuntap add {tap} mode tap", f"link set {tap} master {bridge} up")
            self.hub.program("delay", "near-tap", "far-tap", round_trip / 2, seconds=3600)
            time.sleep(1)

    def _host(self, role):
        host = Host(f"{self._name}-{role}")
        self.callback(host.remove)
        settings = ["ipv6.conf.default.accept_dad=0", "ipv6.ip_nonlocal_bind=1"]
        host.run("sysctl", "-q", *(f"net.{setting}" for setting in settings))
        return host

    def _address(self, at):
        places = [
            (self.server, at.server, at.servers, [at.site]),
            (self.attacker, at.attacker, at.bots, [at.bots, at.forged]),
            (self.clients, at.client, at.clients, [at.clients]),
        ]
        prefix = 24 if ip_network(at.site).version == 4 else 64
        for host, address, alive, _ in places:
            host.ip(f"address add {address}/{prefix} dev {INTERFACE}")
            host.ip(f"route add local {alive} dev lo")
            for other, gateway, _, ranges in places:
                if other is not host:
                    host.ip(*(f"route add {behind} via {gateway}" for behind in ranges))
