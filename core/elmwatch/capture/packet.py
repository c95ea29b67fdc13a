"""What the decoder keeps of a packet: its headers, never its payload."""

import numpy as np

ICMP, IGMP, TCP, UDP, ICMP6, SCTP = 1, 2, 6, 17, 58, 132
FIN, SYN, RST, PSH, ACK, URG, ECE, CWR = (1 << bit for bit in range(8))

# An address is two numbers, the high and low halves of its IPv6 form (see `elmwatch.addresses`).
PACKET = np.dtype(
    [
        ("time", "i8"),  # microseconds since 1970
        ("source_high", "u8"),
        ("source_low", "u8"),
        ("target_high", "u8"),
        ("target_low", "u8"),
        ("sequence", "u4"),  # in an ICMP error, the two ports of the packet that it quotes
        ("acknowledged", "u4"),  # and that packet's protocol, header size and 16-bit payload size
        ("payload", "u4"),  # bytes after the transport header, going by the IP length
        ("source_port", "u2"),
        ("target_port", "u2"),
        ("window", "u2"),
        ("protocol", "u1"),  # 0 for a fragment other than the first
        ("flags", "u1"),
        ("header", "u1"),  # size of the transport header
        ("icmp_type", "u1"),
        ("icmp_code", "u1"),
        ("tunnelled", "?"),  # whoever sent the tunnel's packet chose all of the above
    ],
    align=True,
)
