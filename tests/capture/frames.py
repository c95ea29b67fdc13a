"""One TCP segment, in every wrapping that the decoder knows."""

import struct

from scapy.contrib.geneve import GENEVE
from scapy.contrib.mpls import MPLS
from scapy.layers.dot11 import Dot11, Dot11QoS, RadioTap
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, LLC, SNAP, CookedLinux, CookedLinuxV2, Dot1AD, Dot1Q, Dot3, Ether
from scapy.layers.ppp import PPP, PPPoE
from scapy.layers.vxlan import VXLAN

MACS = {"src": "02:00:00:00:00:01", "dst": "02:00:00:00:00:02"}
ETHER = Ether(**MACS)
V4, V6 = IP(src="192.0.2.1", dst="192.0.2.2"), IPv6(src="2001:db8::1", dst="2001:db8::2")
SEGMENT = TCP(sport=1024, dport=80, seq=5, ack=6, flags="PA", window=700) / bytes(100)
INNER = V4 / SEGMENT
TUNNEL = ETHER / IP(src="10.0.0.1", dst="10.0.0.2", options=[IPOption_NOP()] * 4)
_MIRRORED = bytes(ETHER / INNER)
_WIFI = Dot11(type=2, subtype=8) / Dot11QoS() / LLC() / SNAP() / INNER

# Name: link type and frame.
TUNNELS = {
    "ip in ip": (1, TUNNEL / INNER),
    "ip in ipv6": (1, ETHER / V6 / INNER),
    "gre": (1, TUNNEL / GRE(chksum_present=1, key_present=1) / INNER),
    "erspan 1": (1, TUNNEL / GRE(proto=0x88BE) / _MIRRORED),
    "erspan 2": (1, TUNNEL / GRE(proto=0x88BE, seqnum_present=1) / (bytes(8) + _MIRRORED)),
    "erspan 3": (1, TUNNEL / GRE(proto=0x22EB) / (bytes(11) + b"\1" + bytes(8) + _MIRRORED)),
    "vxlan": (1, TUNNEL / UDP(dport=4789) / VXLAN(flags=8) / ETHER / Dot1Q() / INNER),
    "geneve": (1, TUNNEL / UDP(dport=6081) / GENEVE(proto=0x6558) / _MIRRORED),
}
WRAPPINGS = {
    "ethernet": (1, ETHER / INNER),
    "padded": (1, bytes(ETHER / INNER) + bytes(9)),
    "vlan": (1, ETHER / Dot1Q() / INNER),
    "qinq": (1, ETHER / Dot1AD() / Dot1Q() / INNER),
    "snap": (1, Dot3(**MACS) / LLC() / SNAP() / INNER),
    "mpls": (1, ETHER / MPLS(s=0) / MPLS() / INNER),
    "pseudowire": (1, ETHER / MPLS(s=1) / (bytes(4) + _MIRRORED)),
    "pppoe": (1, ETHER / PPPoE() / PPP() / INNER),
    **TUNNELS,
    "null": (0, b"\2\0\0\0" + bytes(INNER)),
    "ppp": (9, b"\xff\3\0\x21" + bytes(INNER)),
    "raw": (101, INNER),
    "cisco hdlc": (104, b"\x0f\0\x08\0" + bytes(INNER)),
    "wifi": (105, _WIFI),
    "cooked": (113, CookedLinux() / INNER),
    "radiotap": (127, RadioTap() / _WIFI),
    "ppi": (192, struct.pack("<HHI", 0, 8, 1) + _MIRRORED),
    "cooked 2": (276, CookedLinuxV2() / INNER),
}
