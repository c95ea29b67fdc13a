import os
import subprocess
import sys

import pytest
from scapy.layers.inet import IP, TCP, UDP, fragment
from scapy.layers.inet6 import IPv6ExtHdrDestOpt, IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.l2 import Dot1Q

from elmwatch.addresses import address_halves
from tests.capture.frames import ETHER, INNER, SEGMENT, TUNNEL, TUNNELS, V4, V6, WRAPPINGS
from tests.capture.made import START, pcap, read

SEEN = ["protocol", "source_port", "target_port", "payload"]


def seen(*frames, **options):
    return read(pcap(frames, **options))[0][SEEN].tolist()


@pytest.mark.parametrize("name", WRAPPINGS)
def test_every_wrapping_gives_the_same_packet(name):
    link, frame = WRAPPINGS[name]
    ends = *address_halves("192.0.2.1"), *address_halves("192.0.2.2")
    expected = (START, *ends, 5, 6, 100, 1024, 80, 700, 6, 0x18, 20, 0, 0, name in TUNNELS)
    assert read(pcap([frame], link))[0].tolist() == [expected]


def test_sizes_come_from_the_ip_length_or_under_offload_from_the_wire():
    offloaded = ETHER / IP(src="192.0.2.1", len=0) / SEGMENT / bytes(70_000)
    assert seen(ETHER / INNER, offloaded, snap=54) == [(6, 1024, 80, 100), (6, 1024, 80, 70_100)]


def test_ipv6_extension_headers_are_stepped_over():
    frame = ETHER / V6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrDestOpt() / IPv6ExtHdrFragment() / SEGMENT
    assert seen(frame) == [(6, 1024, 80, 100)]


def test_a_later_fragment_is_never_read_as_a_transport_header():
    pieces = [ETHER / piece for piece in fragment(INNER, 64)]
    later_ipv6 = ETHER / V6 / IPv6ExtHdrFragment(offset=8) / SEGMENT
    assert seen(*pieces, later_ipv6) == [(6, 1024, 80, 44), (0, 0, 0, 56), (0, 0, 0, 120)]


def test_rubbish_sent_to_a_tunnels_port_counts_as_the_outer_packet():
    assert seen(TUNNEL / UDP(sport=9, dport=4789) / (b"\x08" * 60)) == [(17, 9, 4789, 60)]


@pytest.mark.parametrize(
    "frame",
    [
        bytes(ETHER)[:10],
        bytes(ETHER / INNER)[:40],
        ETHER / IP(src="192.0.2.1", ihl=4) / SEGMENT,
        ETHER / IP(src="192.0.2.1", len=30) / SEGMENT,
        ETHER / V4 / TCP(dataofs=4),
        bytes(ETHER / Dot1Q())[:12] + b"\x81\0\0\0" * 500,
    ],
    ids=["frame", "cut header", "ip header", "ip length", "tcp header", "endless tags"],
)
def test_a_malformed_packet_is_counted_and_skipped(frame):
    packets, counts = read(pcap([frame, ETHER / INNER]))
    assert (len(packets), counts.malformed, counts.offered) == (1, 1, 2)


def test_a_million_mutated_inputs_stay_in_bounds(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.capture.mutations"]
    result = subprocess.run(command, env=checked, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) >= 1_000_000
