"""A view: one flow as it looks at one moment. Packets and flow logs both become views."""

import numpy as np

SECOND = 1_000_000  # times are whole microseconds
NOBODY, CLIENT, SERVER = range(3)
# PROVEN: the client acknowledged the server's sequence number, so its address is not forged.
NO_HANDSHAKE, OFFERED, PROVEN, FAILED = range(4)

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
        ("sent_flags", "u1"),
        ("received_flags", "u1"),
        ("age", "i4"),  # first packet to the moment of this view
        ("sent_segments", "u4"),  # packets with a payload
        ("spoke_at", "u4"),  # the latest payload, as time into the flow
        ("awaited", "u4"),  # the acknowledgement number that would complete the handshake
        ("turns", "u2"),  # how often the end that sends payload changed
        ("longest_wait", "u2"),  # milliseconds from the client's payload to the server's
        ("first_request", "u2"),  # size of the first payload each way
        ("first_reply", "u2"),
        ("last_request", "u2"),  # size of a whole turn, modulo 65,536
        ("last_reply", "u2"),
        ("request_before_last", "u2"),
        ("reply_before_last", "u2"),
        ("repeated_requests", "u1"),  # of the size of the one before, among the first 255
        ("repeated_replies", "u1"),
        ("opening_flags", "u1"),
        ("opening_header", "u1"),  # size of the first transport header
        ("first_speaker", "u1"),  # NOBODY, CLIENT or SERVER
        ("last_speaker", "u1"),
        ("first_closer", "u1"),
        ("handshake", "u1"),
        ("tunnelled", "?"),  # whoever sends a tunnel can write both sides of a handshake
        ("stalled", "?"),  # the client has said that it can take no more
        ("look", "u1"),  # how many views of this flow came before
        ("changed", "?"),  # packets have come since the last view
        ("unwatched", "?"),  # the flow gets no views
        ("waits", "?"),  # the next view is of the same moment, and belongs in this one's context
    ],
    align=True,
)
