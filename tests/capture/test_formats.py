"""Every public sample of a format or an encapsulation, packet by packet beside tshark."""

import csv
import subprocess
from decimal import Decimal

from elmwatch.addresses import address_text
from tests.capture.made import read
from tests.needs import need_programs

FIELDS = """frame.protocols frame.time_epoch ip.src ip.dst ipv6.src ipv6.dst ip.len tcp.len
    pppoe.payload_length
    tcp.srcport tcp.dstport udp.srcport udp.dstport sctp.srcport sctp.dstport""".split()  # noqa: SIM905


def tshark(path):
    command = ["tshark", "-nr", path, "-T", "fields", *(f"-e{field}" for field in FIELDS)]
    command += ["-oip.defragment:FALSE", "-oipv6.defragment:FALSE"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [dict(zip(FIELDS, line.split("\t"), strict=True)) for line in lines]


def innermost(frame):
    """The time, ends and TCP payload of the innermost IP packet that is not an ICMP quotation."""
    layers = frame["frame.protocols"].split(":icmp")[0].split(":")
    places = [place for place, layer in enumerate(layers) if layer in ("ip", "ipv6")]
    if not places:
        return None

    def value(layer, name):
        return frame[f"{layer}.{name}"].split(",")[layers.count(layer) - 1]

    ip = layers[places[-1]]
    transport = next((name for name in layers[places[-1] :] if name in ("tcp", "udp", "sctp")), "")
    ports = [int(value(transport, end)) if transport else 0 for end in ("srcport", "dstport")]
    payload = int(value("tcp", "len")) if transport == "tcp" else None
    if payload == 0 and frame["pppoe.payload_length"] == "42":
        # tshark believes PPPoE's length where the IP header claims more. We go by the IP header.
        payload = int(value("ip", "len")) - 40
    time = int(Decimal(frame["frame.time_epoch"]) * 10**6)
    return time, value(ip, "src"), value(ip, "dst"), *ports, payload


def described(packet):
    ends = (
        address_text(packet[f"{end}_high"], packet[f"{end}_low"]) for end in ("source", "target")
    )
    payload = packet["payload"] if packet["protocol"] == 6 else None
    return packet["time"], *ends, packet["source_port"], packet["target_port"], payload


def test_every_packet_agrees_with_tshark(data, subtests):
    need_programs("tshark")
    with (data / "formats" / "manifest.csv").open() as manifest:
        entries = list(csv.DictReader(manifest))
    assert len(entries) >= 35
    for entry in entries:
        with subtests.test(entry["file"]):
            path = data / "formats" / entry["file"]
            packets, counts = read(path)
            assert (counts.offered, counts.malformed) == (int(entry["packets"]), 0)
            expected = list(filter(None, map(innermost, tshark(path))))
            for ours, theirs in zip(map(described, packets), expected, strict=True):
                is_absurd_time = theirs[0] > 2**32 * 10**6
                assert ours[is_absurd_time:] == theirs[is_absurd_time:]
