"""What a view records of each packet: who spoke when and how much, who opened and who closed."""

import numpy as np

from elmwatch.capture.packet import ACK, FIN, ICMP, ICMP6, RST, SYN, TCP, UDP
from elmwatch.compiled import Record, helper
from elmwatch.view import CLIENT, FAILED, NO_HANDSHAKE, NOBODY, OFFERED, PROVEN, SERVER

_ECHO, _ECHO6 = 8, 128


@helper
def open_view(view: Record, packet: Record) -> None:
    """Fill a blank view from a flow's first packet.

    Its sender is the client even if it sends a SYN-ACK: the victim of a reflection opened nothing.
    """
    view.client_high, view.client_low = packet.source_high, packet.source_low
    view.server_high, view.server_low = packet.target_high, packet.target_low
    view.client_port, view.server_port = packet.source_port, packet.target_port
    view.protocol, view.start = packet.protocol, packet.time
    view.opening_flags, view.opening_header = packet.flags, packet.header
    has_ports = (packet.protocol == TCP) | (packet.protocol == UDP)
    is_ping = (packet.protocol == ICMP) & (packet.icmp_type == _ECHO)
    is_ping6 = (packet.protocol == ICMP6) & (packet.icmp_type == _ECHO6)
    view.unwatched = not (has_ports | is_ping | is_ping6)


@helper
def add_packet(view: Record, packet: Record, from_client: bool, elapsed: int) -> None:
    view.duration, view.changed = elapsed, True
    view.flags |= packet.flags
    view.tunnelled |= packet.tunnelled
    if from_client:
        view.sent_packets += 1
        view.sent_flags |= packet.flags
        view.stalled |= (packet.window == 0) & (packet.flags & (ACK | RST | SYN) == ACK)
    else:
        view.received_packets += 1
        view.received_flags |= packet.flags
    if packet.payload:
        _add_payload(view, packet.payload, CLIENT if from_client else SERVER, elapsed)
    if packet.flags & (FIN | RST) and view.first_closer == NOBODY:
        view.first_closer = CLIENT if from_client else SERVER
    if packet.flags & SYN or view.handshake == OFFERED:
        _follow_handshake(view, packet, from_client)


@helper
def _add_payload(view: Record, size: int, speaker: int, elapsed: int) -> None:
    if speaker != view.last_speaker:
        _begin_turn(view, min(size, 0xFFFF), speaker, elapsed - view.spoke_at)
    view.spoke_at = elapsed
    if speaker == CLIENT:
        view.sent_bytes += np.uint64(size)
        view.last_request += size
        view.sent_segments += 1
    else:
        view.received_bytes += np.uint64(size)
        view.last_reply += size


@helper
def _begin_turn(view: Record, size: int, speaker: int, wait: int) -> None:
    is_counted = 2 <= view.turns < 2 * 0xFF
    if speaker == CLIENT:
        view.first_request = view.first_request or size
        view.repeated_requests += is_counted & (view.last_request == view.request_before_last)
        view.request_before_last, view.last_request = view.last_request, 0
    else:
        view.first_reply = view.first_reply or size
        view.repeated_replies += is_counted & (view.last_reply == view.reply_before_last)
        view.reply_before_last, view.last_reply = view.last_reply, 0
        if view.last_speaker == CLIENT:
            view.longest_wait = min(max(view.longest_wait, wait // 1000), 0xFFFF)
    view.first_speaker, view.last_speaker = view.first_speaker or speaker, speaker
    view.turns = min(view.turns + 1, 0xFFFF)


@helper
def _follow_handshake(view: Record, packet: Record, from_client: bool) -> None:
    """A client gets one try at the server's number, so a forger cannot guess its way in."""
    kind = packet.flags & (SYN | ACK | RST)
    if from_client:
        if kind == ACK and view.handshake == OFFERED:
            view.handshake = PROVEN if packet.acknowledged == view.awaited else FAILED
    elif kind == SYN | ACK and view.opening_flags & (SYN | ACK) == SYN:
        awaited = np.uint32(packet.sequence + 1)
        if view.handshake == NO_HANDSHAKE:
            view.handshake, view.awaited = OFFERED, awaited
        elif awaited != view.awaited:  # one of the two answers did not come from the server
            view.handshake = FAILED
