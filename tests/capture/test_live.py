"""Each test runs in a network namespace of its own, which has no route out."""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether

from elmwatch.capture.live import open_interface
from elmwatch.errors import InputError
from tests.capture.made import pcap, read
from tests.needs import need_programs, need_root

NEW_NETWORK = 0x40000000
SET_TUN, BARE_TUN = 0x400454CA, 0x1001
STRANGERS = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
DATAGRAM = STRANGERS / IP(src="192.0.2.1", dst="192.0.2.2") / UDP(sport=1, dport=2)


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def add_cable():
    ip("link add tap type veth peer name wire")
    for end in ("tap", "wire"):
        ip(f"link set {end} addrgenmode none")  # or IPv6 would announce itself
        ip(f"link set {end} up")


@pytest.fixture(autouse=True)
def namespace():
    need_root()
    need_programs("ip")
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as home:
        assert libc.unshare(NEW_NETWORK) == 0
        try:
            ip("link set lo up")
            add_cable()
            yield
        finally:
            assert libc.setns(home.fileno(), NEW_NETWORK) == 0


@pytest.fixture(params=["ring", "scapy"])
def backend(request):
    return request.param


def send(frames):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as sender:
        sender.bind(("wire", 0))
        for frame in frames:
            sender.send(bytes(frame))


def drain(capture):
    batches = [capture.read(0.5)]
    while len(batches[-1]):
        batches.append(capture.read(0.3))
    return np.concatenate(batches)


def wait_until(capture, is_up):
    for _ in range(100):
        capture.read(0.05)
        if capture.is_up == is_up:
            return
    pytest.fail(f"is_up never became {is_up}")


def test_loopback_packets_are_seen_once_with_their_whole_size(backend):
    with socket.socket(type=socket.SOCK_DGRAM) as ours, open_interface("lo", None, backend) as lo:
        ours.bind(("127.0.0.1", 0))
        for size in range(1000, 1005):
            ours.sendto(bytes(size), ours.getsockname())
        packets = drain(lo)
    assert packets["payload"].tolist() == list(range(1000, 1005))
    assert lo.counts.offered == 5
    assert abs(packets["time"][0] / 1e6 - time.time()) < 60


def test_live_equals_file_for_tagged_frames_between_other_hosts(backend):
    inner = IP(src="192.0.2.1", dst="192.0.2.2") / TCP(seq=7) / bytes(900)
    frames = [
        STRANGERS / inner,
        STRANGERS / Dot1Q(vlan=5) / inner,
        STRANGERS / Dot1AD(vlan=5) / Dot1Q(vlan=6) / inner,
        STRANGERS / IPv6(src="2001:db8::1", dst="2001:db8::2") / UDP(),
        STRANGERS / ARP(hwsrc=STRANGERS.src, psrc="192.0.2.1"),
    ]
    with open_interface("tap", None, backend) as tap:
        assert b"promiscuity 1" in subprocess.check_output(["ip", "-d", "link", "show", "tap"])
        send(frames)
        live = drain(tap)
    stored, counts = read(pcap(frames))
    live["time"] = stored["time"]
    assert live.tolist() == stored.tolist()
    assert tap.counts == counts


def test_a_filter_selects_tagged_and_plain_frames(backend):
    addresses = IP(src="192.0.2.1", dst="192.0.2.2")
    links = (STRANGERS, STRANGERS / Dot1Q(vlan=5))
    with open_interface("tap", "tcp port 80", backend) as tap:
        send(link / addresses / TCP(dport=port) for link in links for port in (80, 81))
        assert drain(tap)["target_port"].tolist() == [80, 80]


@pytest.mark.skipif(not Path("/dev/net/tun").exists(), reason="needs /dev/net/tun")
def test_an_interface_without_a_link_layer_as_a_vpn_has(backend):
    with Path("/dev/net/tun").open("r+b", buffering=0) as tun:
        fcntl.ioctl(tun, SET_TUN, struct.pack("16sH22x", b"vpn", BARE_TUN))
        ip("link set vpn up")
        with open_interface("vpn", "udp port 2", backend) as vpn:
            tun.write(bytes(DATAGRAM[IP]))
            tun.write(bytes(IP(src="192.0.2.1", dst="192.0.2.2") / TCP()))
            assert drain(vpn)["target_port"].tolist() == [2]


@pytest.mark.parametrize("fault", ["link set tap down", "link del tap"])
def test_capture_resumes_when_the_interface_is_back(backend, fault):
    with open_interface("tap", None, backend) as tap:
        wait_until(tap, True)
        ip(fault)
        wait_until(tap, False)
        reads, until = 0, time.monotonic() + 0.4
        while time.monotonic() < until:
            reads += 1 + len(tap.read(0.1))
        assert reads <= 5  # no busy loop
        add_cable() if "del" in fault else ip("link set tap up")
        wait_until(tap, True)
        send([DATAGRAM])
        assert len(drain(tap)) == 1


def test_what_the_kernel_drops_is_counted(backend):
    sent = 250_000 if backend == "ring" else 20_000
    with open_interface("tap", None, backend) as tap:
        send([bytes(DATAGRAM / bytes(300))] * sent)
        received = len(drain(tap))
    assert 0 < tap.counts.dropped == sent - received
    assert (tap.counts.offered, tap.counts.processed) == (sent, received)


def test_stopping_on_a_silent_link_leaks_nothing(backend):
    open_interface("tap", None, backend).close()
    before = sorted(os.listdir("/proc/self/fd"))  # noqa: PTH208
    with open_interface("tap", None, backend) as tap:
        assert not len(tap.read(0.01))
    assert sorted(os.listdir("/proc/self/fd")) == before  # noqa: PTH208
    assert b"promiscuity 0" in subprocess.check_output(["ip", "-d", "link", "show", "tap"])


@pytest.mark.parametrize(
    ("name", "bpf", "message"),
    [
        ("eth9", None, "no interface named 'eth9'.*tap"),
        ("tap", "tcp prot 80", "tcp prot 80.*pcap-filter"),
        ("tap", "vlan 5", "removes VLAN tags"),
    ],
)
def test_a_bad_start_names_its_cause(backend, name, bpf, message):
    with pytest.raises(InputError, match=message):
        open_interface(name, bpf, backend)


def test_without_permission_the_message_names_the_capability(backend):
    need_programs("setpriv")
    code = f"import elmwatch.capture.live as live; live.open_interface('tap', None, '{backend}')"
    command = ["setpriv", "--bounding-set=-net_raw", sys.executable, "-c", code]
    last_line = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError: No permission" in last_line and "CAP_NET_RAW" in last_line
