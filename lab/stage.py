"""A lab that is up and running, on which scenes are played."""

import contextlib
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from lab.network import INTERFACE, V4, V6, Addresses, Network
from lab.programs.talking import Dice
from lab.servers import Servers

MOST_PACKETS = 1_000_000
PROGRAMS = (
    *("ip", "ss", "nft", "ethtool", "tcpdump", "nginx", "sshd", "vsftpd", "dnsmasq", "ssh", "curl"),
    *("nmap", "hping3", "wrk", "ab", "slowhttptest", "hydra", "medusa", "ncrack", "dirb"),
)


@dataclass
class Stage:
    network: Network
    servers: Servers
    dice: Dice
    at: Addresses

    def url(self, path="", port=80, scheme="http", host=None):
        host = host or self.at.server
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/{path}"

    def behave(self, host, program, name, seconds):
        version = 6 if self.at is V6 else 4
        return host.program(program, name, self.dice.getrandbits(32), version, seconds=seconds)

    @contextlib.contextmanager
    def recording(self, path):
        """Keeps the headers of what the sensor sees."""
        partial = path.with_suffix(".partial")
        options = ["-i", INTERFACE, "-s", 114, "-B", 32_768, "-c", MOST_PACKETS, "-Z", "root"]
        tcpdump = self.network.sensor.start(
            "tcpdump", *options, "-w", partial, seconds=300, stderr=subprocess.PIPE
        )
        tcpdump.stderr.readline()  # it says when it is listening
        yield
        time.sleep(1.5)
        tcpdump.terminate()
        tcpdump.communicate()
        partial.rename(path)

    def aim(self, number):
        """A source and a target of their own for one of several attacks at once."""
        source, target = f"10.102.{number}.66", f"10.100.0.{number}"
        self.network.attacker.ip(f"route replace {target} via {V4.server} src {source}")
        return source, target

    def attack(self, *command, seconds):
        # Tools leave their notes in the folder that they run in.
        return self.network.attacker.start(*command, seconds=seconds, cwd=self.servers.folder)


@contextlib.contextmanager
def set_stage(seed, seconds=300, **link):
    """Everything that is not given is drawn from the seed: delay, offload, ports, IP version."""
    dice = Dice(seed)
    drawn = {
        "round_trip": dice.choice([0, dice.between(0.002, 0.2)]),
        "far_server": dice.chance(0.5),
        "offload": dice.chance(0.5),
    }
    with tempfile.TemporaryDirectory() as folder, Network(**drawn | link) as network:
        servers = Servers(network, Path(folder), seed, seconds)
        yield Stage(network, servers, dice, V6 if dice.chance(0.25) else V4)
