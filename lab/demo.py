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

from lab.attacks import wrong_passwords
from lab.network import V4
from lab.stage import set_stage


def play(stage):
    stage.at, server, ssh = V4, V4.server, stage.servers.ssh_port
    stage.behave(stage.network.clients, "web_clients", "small_office", 90)
    guess = f"-I -l admin -P {wrong_passwords(stage)} -t 16 -s {ssh}"
    attacks = {
        f"nmap -n -Pn -sS {server}": 10,
        f"hydra {guess} {server} ssh": 25,
        f"slowhttptest -H -c 120 -r 60 -i 4 -l 20 -u {stage.url()}": 22,
        f"hping3 -qn -I lab0 -a 10.103.4.66 -S -p 443 -c 1500 -i u2000 {server}": 6,
        f"hping3 -qn -I lab0 -a 10.103.5.66 --udp -p 514 -d 512 -c 1500 -i u2000 {server}": 6,
    }
    for number, (command, seconds) in enumerate(attacks.items(), 1):
        time.sleep(4)
        stage.network.attacker.ip(f"route replace {server} dev lab0 src 10.102.{number}.66")
        stage.attack(*command.split(), seconds=seconds).wait()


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
