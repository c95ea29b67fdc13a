"""Records the capture that `serve --demo` plays: `python -m lab.demo OUTPUT.pcap.gz`.

It is in no training set. Payloads are zeros, which keeps it small and whole for other tools.
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Ether
from scapy.utils import PcapReader, PcapWriter

from lab.network import V4
from lab.stage import set_stage
from lab.usual import usual_attacks


def play(stage):
    stage.at = V4
    stage.behave(stage.network.clients, "web_clients", "small_office", 90)
    attacks = usual_attacks(stage)
    for name in ("port_scan", "ssh_bruteforce", "slow_http", "syn_flood", "udp_flood"):
        time.sleep(4)
        attacks[name].start().wait()


def write_whole(headers, output):
    with (
        PcapWriter(gzip.open(output, "wb"), linktype=1) as writer,
        PcapReader(str(headers)) as reader,
    ):
        for frame in reader:
            if IP in frame and (layer := frame[IP].payload).__class__ in (TCP, UDP):
                layer.remove_payload()
                del layer.chksum
                whole = (
                    Ether(src=frame.src, dst=frame.dst)
                    / frame[IP]
                    / bytes(frame.wirelen - len(frame))
                )
                whole.time = frame.time
                writer.write(whole)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        headers = Path(folder) / "headers.pcap"
        with set_stage("demo", round_trip=0.01, offload=False) as stage, stage.recording(headers):
            play(stage)
        write_whole(headers, sys.argv[1])
