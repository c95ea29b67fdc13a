"""A long run at a high rate with a scan each minute: `python -m benchmarks.soak [MINUTES]`.

Needs root. Memory and the delay of alerts should stay flat, and every packet be accounted for.
"""

import sys
import tempfile
import time

from benchmarks.generate import capture
from benchmarks.live import cable, replay
from lab.network import INTERFACE
from tests.service.running import eventually, serving

RATE = 100_000
TARGET = "10.99.0.1"


def soak(minutes):
    path = capture("mix", 3_000_000)
    with (
        cable() as sender,
        tempfile.TemporaryDirectory() as folder,
        serving(folder, "--interface", INTERFACE) as service,
    ):
        sender.ip(f"address add 10.99.0.2/24 dev {INTERFACE}")
        sender.ip("route add local 10.102.0.0/24 dev lo")  # the scanners' addresses
        sender.ip(f"neighbour add {TARGET} lladdr 02:00:00:00:00:01 dev {INTERFACE}")
        traffic = replay(sender, path, RATE, "--loop=0", "--unique-ip", seconds=60 * minutes + 10)
        began = time.monotonic()
        print("Minute  Memory MB  Seconds to alert  Offered  Dropped  Incidents")
        for minute in range(1, minutes + 1):
            time.sleep(max(0, began + 60 * minute - 5 - time.monotonic()))
            delay = _seconds_to_alert(service, sender, f"10.102.0.{minute % 250 + 1}")
            memory = service.memory("VmRSS") >> 20
            counts, incidents = _counts(service), len(service.incidents(limit=1000))
            figures = (
                minute,
                memory,
                f"{delay:.2f}",
                counts["offered"],
                counts["dropped"],
                incidents,
            )
            print(*figures, sep="  ", flush=True)
        traffic.communicate()
        time.sleep(2)
        sent = sender.run("cat", f"/sys/class/net/{INTERFACE}/statistics/tx_packets")
        print(
            f"The sender's interface counted {int(sent):,} packets. The sensor: {_counts(service)}"
        )


def _seconds_to_alert(service, sender, source):
    began = time.monotonic()
    probes = "-n", "-Pn", "--disable-arp-ping", "-sS", "--min-rate", 500, "-e", INTERFACE
    sender.start("nmap", *probes, "-S", source, TARGET, seconds=4)
    eventually(lambda: service.incidents(address=source))
    return time.monotonic() - began


def _counts(service):
    return service.get("/v1/status")["sensor"]["counts"]


if __name__ == "__main__":
    soak(int(sys.argv[1]) if sys.argv[1:] else 30)
