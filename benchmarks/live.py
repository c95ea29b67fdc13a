"""The live sensor beside Suricata, on a veth pair between two hosts of the lab. Needs root."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.generate import capture
from benchmarks.peers import SURICATA_SETTINGS
from benchmarks.timing import Row, print_table
from lab.network import INTERFACE, Host
from tests.service.running import eventually, serving

RATES = (50_000, 200_000, 0)  # packets a second; 0 is as fast as tcpreplay can send
AF_PACKET = f"""af-packet:
  - {{interface: {INTERFACE}, cluster-id: 9, cluster-type: cluster_flow, threads: 1,
     use-mmap: yes, tpacket-v3: yes, ring-size: 40000, block-size: 1048576}}
"""


@contextlib.contextmanager
def cable():
    """Gives the sender. This thread is on the sensor's host meanwhile."""
    with contextlib.ExitStack() as stack:
        sender, sensor = (Host(f"elm{os.getpid()}-{role}") for role in ("sender", "sensor"))
        for host in (sender, sensor):
            stack.callback(host.remove)
        sender.ip(f"link add {INTERFACE} type veth peer name {INTERFACE} netns {sensor.namespace}")
        for host in (sender, sensor):
            host.ip(f"link set {INTERFACE} addrgenmode none", f"link set {INTERFACE} up")
        stack.enter_context(sensor.entered())
        yield sender


def replay(sender, path, rate, *options, seconds=300):
    """Our own generated frames, which are addressed to no host on the cable."""
    pace = f"--pps={rate}" if rate else "--topspeed"
    batch = ["--pps-multi=100"] if rate else []
    command = ["tcpreplay", "-K", "-i", INTERFACE, "--timer=nano", pace, *batch, *options, path]
    return sender.start(*command, seconds=seconds, stdout=subprocess.PIPE, text=True)


def rows(scale=1.0):
    for rate in RATES:
        packets = int((3_000_000 if rate != RATES[0] else 1_000_000) * scale)
        path = capture("mix", packets)
        with cable() as sender, tempfile.TemporaryDirectory() as folder:
            ours, our_drops, reached = _elmwatch(sender, path, rate, folder)
            theirs, their_drops = _suricata(sender, path, rate, folder)
        work = f"Live at {reached:,.0f} packets/s, {our_drops:,} dropped"
        costs = (1e9 * seconds / packets for seconds in (ours, theirs))
        peer = f"Suricata, {their_drops:,} dropped"
        yield Row(work, next(costs), peer, next(costs), "ns of CPU a packet", times_better=2)


def _elmwatch(sender, path, rate, folder):
    with serving(folder, "--interface", INTERFACE) as service:
        seconds, reached = _cpu_while_replaying(service.process.pid, sender, path, rate)
        return seconds, service.get("/v1/status")["sensor"]["counts"]["dropped"], reached


def _suricata(sender, path, rate, folder):
    settings, log = Path(folder, "suricata.yaml"), Path(folder, "suricata.out")
    settings.write_text(SURICATA_SETTINGS + AF_PACKET)
    command = ["suricata", "-c", settings, "-l", folder, "-k", "none", "--disable-detection"]
    command += ["--runmode", "workers", "--af-packet"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            eventually(lambda: "Engine started" in log.read_text())
            seconds, _ = _cpu_while_replaying(process.pid, sender, path, rate)
        finally:
            process.terminate()
    return seconds, int(re.search(r"drops: (\d+)", log.read_text())[1])


def _cpu_while_replaying(pid, sender, path, rate):
    """Suricata writes most of its flow log later, so that is not counted against it."""

    def cpu():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = cpu()
    report, _ = replay(sender, path, rate).communicate()
    time.sleep(2)
    return cpu() - before, float(re.search(r"([\d.]+) pps", report)[1])


if __name__ == "__main__":
    print_table(rows())
