"""A view: one flow as it looks at one moment. Packets and flow logs both become views."""

import numpy as np

SECOND = 1_000_000  # times are whole microseconds

# "Sent" is by the client, the end that opened the flow; "received" is from the server.
VIEW = np.dtype(
    [
        ("client_high", "u8"),
        ("client_low", "u8"),
        ("server_high", "u8"),
        ("server_low", "u8"),
        ("start", "i8"),  # first packet, since 1970
        ("duration", "i8"),  # first packet to last
        ("sent_bytes", "u8"),  # transport payload
        ("received_bytes", "u8"),
        ("sent_packets", "u4"),
        ("received_packets", "u4"),
        ("client_port", "u2"),  # 0 outside TCP and UDP
        ("server_port", "u2"),
        ("protocol", "u1"),
        ("flags", "u1"),  # the TCP flags seen in either direction, ORed
        # A flow log gives the fields above. Only the packet meter fills the rest.
    ],
    align=True,
)
