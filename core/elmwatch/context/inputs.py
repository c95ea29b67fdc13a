"""The inputs of the `live` and `records` bundles: what each means, and how it is computed.

Addresses, TTLs and window sizes are never inputs, as they would identify the machines trained on.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.packet import ACK, FIN, RST, SYN, TCP, UDP
from elmwatch.compiled import Record, helper
from elmwatch.context.activity import (
    ACTIVITY,
    LISTENER,
    SCOPES,
    SERVICE,
    WINDOWS,
    has_unseen_replies,
)
from elmwatch.view import CLIENT, NOBODY, PROVEN, SERVER

_MILLISECONDS = np.float32(1e-3)
_OF_A_HUNDRED = 1  # in place of a whole: the input is what the count lacks of 100

# What any flow log tells of a flow.
_FLOW = {
    "is_tcp": "TCP",
    "is_udp": "UDP",
    "to_group": "sent to a multicast or broadcast address",
    "from_system_port": "sent from a port below 1024",
    "to_system_port": "sent to a port below 1024",
    "to_ephemeral_port": "sent to a port above 32767",
    "has_syn": "a SYN was sent",
    "has_ack": "an ACK was sent",
    "has_fin": "a FIN was sent",
    "has_reset": "the connection was reset",
    "unseen_replies": "answered on a path that the sensor does not see",
    "duration": "milliseconds from first packet to last",
    "sent_packets": "packets sent",
    "received_packets": "packets received",
    "sent_bytes": "payload bytes sent",
    "received_bytes": "payload bytes received",
    "sent_per_packet": "payload bytes in each packet sent",
    "received_per_packet": "payload bytes in each packet received",
}
# What only packets tell.
_CONVERSATION = {
    "open_for": "seconds for which the flow has stayed open",
    "opens_with_syn": "began with a plain SYN",
    "opens_with_options": "began with the TCP options that an operating system sends",
    "handshake": "the TCP handshake was completed",
    "client_acknowledged": "the source sent an ACK",
    "client_reset": "the source sent a reset",
    "server_accepted": "the target sent a SYN",
    "client_closed": "the source closed first",
    "server_closed": "the target closed first",
    "server_greeted": "the target spoke first",
    "client_spoke_last": "the source spoke last",
    "stalled": "the source stopped reading",
    "turns": "turns in the conversation",
    "trickle": "payloads sent with no reply to the one before",
    "first_request": "bytes in the first payload sent",
    "first_reply": "bytes in the first payload received",
    "last_request": "bytes in the latest request",
    "last_reply": "bytes in the latest reply",
    "repeated_requests": "% of requests that were the size of the one before",
    "repeated_replies": "% of replies that were the size of the one before",
    "request_size": "bytes in each request",
    "reply_size": "bytes in each reply",
    "request_drift": "% by which later requests differ from the first",
    "pace": "requests a second on this connection",
    "longest_wait": "milliseconds that the target took at most to reply",
}
# What each scope's activity tells, and over how many seconds. A share is a percentage of its flows.
_CONTEXT = {
    "service": "flows_2 flows_30 flows_300 held_30 fruitless_share_30 failed_share_30",
    "pair": "flows_30 ports_2 ports_30 ports_300 fruitless_share_30 failed_share_30",
    "sweep": "flows_30 hosts_2 hosts_30 hosts_300 fruitless_share_30 failed_share_30",
    "listener": "flows_2 flows_30 sources_2 sources_30 fruitless_share_2 fruitless_2",
    "target": "flows_2 sources_2 fruitless_share_2 fruitless_2",
}
_COUNTS = {  # the field that holds each, and its words
    "flows": ("flows", "flows {}"),
    "ports": ("distinct", "ports tried {}"),
    "hosts": ("distinct", "hosts tried {}"),
    "sources": ("distinct", "sources of flows {}"),
    "held": ("held", "connections held open {}"),
    "fruitless": ("fruitless", "flows {} that got no data back"),
    "fruitless_share": ("fruitless", "% of flows {} that got no data back"),
    "failed_share": ("failed", "% of flows {} that were refused or unanswered"),
}


def _context_inputs() -> Iterator[tuple[str, str, tuple[int, int, int]]]:
    """Name, meaning, and (scope, place of the count, place of what it is a share of or 0)."""

    def place(field: str, span: int = WINDOWS[0]) -> int:
        return dict(ACTIVITY.fields or {})[field][1] // 4 + WINDOWS.index(span)

    for scope, (name, which) in enumerate(SCOPES.items()):
        for wanted in _CONTEXT[name].split():
            count, span = wanted.rsplit("_", 1)
            field, words = _COUNTS[count]
            whole = place("flows", int(span)) if count.endswith("_share") else 0
            source = scope, place(field, int(span)), whole
            yield f"{name}_{wanted}s", words.format(f"{which} in {span} s"), source
        for side in ("request", "reply") if scope in (SERVICE, LISTENER) else ():
            meaning = f"% by which {side} sizes differ among flows {which}"
            yield (
                f"{name}_{side}_spread",
                meaning,
                (scope, place(f"{side}_likeness"), _OF_A_HUNDRED),
            )


MEANINGS = _FLOW | _CONVERSATION | {name: meaning for name, meaning, _ in _context_inputs()}
COLUMNS = tuple(MEANINGS)
PACKET_ONLY = frozenset([*_CONVERSATION, "service_held_30s"])
INPUTS = np.dtype([(name, "f4") for name in COLUMNS])
_CONTEXT_SOURCES = np.array([source for _, _, source in _context_inputs()], np.uint32)
_FIRST_OF_CONTEXT = len(_FLOW) + len(_CONVERSATION)


@helper
def describe_flow(view: Record, row: Record) -> None:
    row.is_tcp, row.is_udp = view.protocol == TCP, view.protocol == UDP
    row.to_group = _is_group(view.server_high, view.server_low)
    row.from_system_port = 0 < view.client_port < 1024
    row.to_system_port = 0 < view.server_port < 1024
    row.to_ephemeral_port = view.server_port >= 1 << 15
    row.has_syn, row.has_ack = bool(view.flags & SYN), bool(view.flags & ACK)
    row.has_fin, row.has_reset = bool(view.flags & FIN), bool(view.flags & RST)
    row.unseen_replies = has_unseen_replies(view)
    row.duration = np.float32(view.duration) * _MILLISECONDS
    row.sent_packets, row.received_packets = view.sent_packets, view.received_packets
    row.sent_bytes, row.received_bytes = view.sent_bytes, view.received_bytes
    row.sent_per_packet = _each(row.sent_bytes, row.sent_packets)
    row.received_per_packet = _each(row.received_bytes, row.received_packets)


@helper
def describe_conversation(view: Record, row: Record) -> None:
    row.open_for = (view.age if view.first_closer == NOBODY else view.duration) * 1e-6
    row.opens_with_syn = view.opening_flags & (SYN | ACK | RST | FIN) == SYN
    row.opens_with_options = view.opening_header > 24
    row.handshake = view.handshake == PROVEN
    row.client_acknowledged = bool(view.sent_flags & ACK)
    row.client_reset = bool(view.sent_flags & RST)
    row.server_accepted = bool(view.received_flags & SYN)
    row.client_closed, row.server_closed = view.first_closer == CLIENT, view.first_closer == SERVER
    row.server_greeted = view.first_speaker == SERVER
    row.client_spoke_last = view.last_speaker == CLIENT
    row.stalled, row.turns = view.stalled, view.turns
    requests = np.float32((view.turns + (view.first_speaker == CLIENT)) // 2)
    replies = row.turns - requests
    row.trickle, row.pace = view.sent_segments - requests, _each(requests, row.open_for)
    row.first_request, row.first_reply = view.first_request, view.first_reply
    row.last_request, row.last_reply = view.last_request, view.last_reply
    repeats = view.repeated_requests + (view.last_request == view.request_before_last != 0)
    row.repeated_requests = _percent(np.float32(repeats), min(requests, np.float32(255)))
    repeats = view.repeated_replies + (view.last_reply == view.reply_before_last != 0)
    row.repeated_replies = _percent(np.float32(repeats), min(replies, np.float32(255)))
    row.request_size = _each(row.sent_bytes, requests)
    row.reply_size = _each(row.received_bytes, replies)
    row.request_drift = _percent(abs(row.request_size - row.first_request), row.first_request)
    row.longest_wait = view.longest_wait


@helper
def describe_context(counts: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
    """`counts` is the table of activity and `values` the row, both seen as plain floats."""
    for index in range(len(_CONTEXT_SOURCES)):
        scope, part = _CONTEXT_SOURCES[index, 0], _CONTEXT_SOURCES[index, 1]
        whole = _CONTEXT_SOURCES[index, 2]
        value = counts[slots[scope], part]
        if whole == _OF_A_HUNDRED:
            value = np.float32(100) - value
        elif whole:
            value = _percent(value, counts[slots[scope], whole])
        values[_FIRST_OF_CONTEXT + index] = value


@helper
def _each(total: Any, count: Any) -> Any:
    return total / max(count, np.float32(1))


@helper
def _percent(part: Any, whole: Any) -> Any:
    return np.float32(100) * part / max(whole, np.float32(0.01))


@helper
def _is_group(high: Any, low: Any) -> bool:
    ipv4 = np.int64(low) ^ IPV4_PREFIX
    return high >> np.uint64(56) == 0xFF or (not high and ipv4 >> 28 in (0xE, 0xF))
