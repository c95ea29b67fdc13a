"""Recent activity in the five scopes that a flow belongs to.

Every count fades exponentially, over a short, a medium and a long window. That takes one number
for each, and needs no record of the flows counted.
"""

from typing import Any

import numpy as np

from elmwatch.capture.packet import ACK, RST, TCP
from elmwatch.compiled import Record, helper
from elmwatch.hashing import address_key, joined_key
from elmwatch.lookup import ENTRY_FIELDS
from elmwatch.view import NOBODY, SECOND

# Which of a flow's client, server and server port each scope shares.
SERVICE, PAIR, SWEEP, LISTENER, TARGET = range(5)
SCOPES = {
    "service": "from this source to this port of this target",
    "pair": "from this source to this target",
    "sweep": "from this source to this port on any host",
    "listener": "to this port of this target",
    "target": "to this target",
}
SHORT, MEDIUM, LONG = range(3)
WINDOWS = (2, 30, 300)  # seconds in which a count fades to 1/e

ACTIVITY = np.dtype(
    [
        *ENTRY_FIELDS,
        ("tick", "u4"),  # when the counts were last faded
        ("flows", "f4", 3),
        ("distinct", "f4", 3),  # ports of a pair, hosts of a sweep, else clients
        ("failed", "f4", 3),  # refused, or never answered
        ("fruitless", "f4", 3),  # no payload came back
        ("held", "f4", 3),  # still open at a second look
        ("request", "f4"),  # running mean of the size class of what clients sent
        ("request_likeness", "f4"),  # running mean of nearness to that: 100 when all are equal
        ("reply", "f4"),
        ("reply_likeness", "f4"),
    ],
    align=True,
)

_TICK = SECOND // 4
_FORGOTTEN = 8 * WINDOWS[LONG] * SECOND // _TICK
_FADE = np.exp(-np.arange(_FORGOTTEN)[:, None] * _TICK / SECOND / WINDOWS).astype(np.float32)
_FADE[_FADE < 1e-6] = 0
_SIZE_STEP = np.float32(1 / 8)
_LIVES_OF_A_CONVERSATION = 32  # forged sources cannot hold one, so a flood does not push it out
_ONE_AS_BITS = 127 << 23
_ZERO, _ONE = np.float32(0), np.float32(1)


@helper
def fill_scope_keys(view: Record, seeds: np.ndarray, keys: np.ndarray) -> None:
    client = address_key(view.client_high, view.client_low, seeds)
    server = address_key(view.server_high, view.server_low, seeds)
    port = (view.protocol << 16 | view.server_port) << 8
    keys[PAIR] = joined_key(client, server, seeds)
    keys[SERVICE] = joined_key(keys[PAIR], port | SERVICE, seeds)
    keys[SWEEP] = joined_key(client, port | SWEEP, seeds)
    keys[LISTENER] = joined_key(server, port | LISTENER, seeds)
    keys[TARGET] = server


@helper
def count_view(entries: np.ndarray, slots: np.ndarray, view: Record, moment: int) -> None:
    """Add a view to its scopes. A flow counts once, at its first look."""
    tick = np.uint32(moment // _TICK)
    for scope in range(len(slots)):
        _fade(entries[slots[scope]], tick)
    service, pair = entries[slots[SERVICE]], entries[slots[PAIR]]
    is_new = np.float32(view.look == 0)
    is_fruitless = not (view.received_bytes or has_unseen_replies(view))
    is_refused = view.flags & RST != 0 and view.sent_packets <= view.received_packets
    failed = np.float32(is_fruitless and (is_refused or not view.received_packets))
    fruitless = np.float32(is_fruitless)
    is_open = view.protocol == TCP and view.first_closer == NOBODY and view.age > 0
    held = np.float32(view.look == 1 and is_open)
    for window in range(len(WINDOWS)):
        # What has faded from a narrower scope is new again to the wider one.
        new_service = max(_ZERO, _ONE - service.flows[window])
        new_pair = max(_ZERO, _ONE - pair.flows[window])
        for scope in range(len(slots)):
            entry = entries[slots[scope]]
            late = min(int(np.uint32(entry.tick - tick)), _FORGOTTEN - 1)
            weight = _FADE[late, window]
            entry.held[window] += weight * held
            weight *= is_new
            entry.flows[window] += weight
            entry.distinct[window] += weight * (new_pair if scope == TARGET else new_service)
            entry.failed[window] += weight * failed
            entry.fruitless[window] += weight * fruitless
    if view.look == 1 or (view.look == 0 and not is_open):  # at first it has only shaken hands
        _note_sizes(service, view)
        _note_sizes(entries[slots[LISTENER]], view)
    if view.received_bytes and view.sent_bytes:
        service.lives = pair.lives = _LIVES_OF_A_CONVERSATION


@helper
def has_unseen_replies(view: Record) -> bool:
    """A client that goes on acknowledging is being answered, on a path that the sensor misses."""
    goes_on = view.sent_bytes > 0 or view.sent_packets > 2
    return not view.received_packets and view.flags & ACK != 0 and goes_on


@helper
def _fade(entry: Record, tick: Any) -> None:
    """Flow logs come a little out of order: a late view leaves the entry's own time as it is."""
    ticks = np.int32(tick - entry.tick)
    if entry.flows[LONG] == 0:
        entry.tick = tick
    elif ticks > 0 or ticks <= -_FORGOTTEN:
        entry.tick = tick
        for window in range(len(WINDOWS)):
            left = _FADE[ticks, window] if 0 < ticks < _FORGOTTEN else _ZERO
            entry.flows[window] = _faded(entry.flows[window], left)
            entry.distinct[window] = _faded(entry.distinct[window], left)
            entry.failed[window] = _faded(entry.failed[window], left)
            entry.fruitless[window] = _faded(entry.fruitless[window], left)
            entry.held[window] = _faded(entry.held[window], left)


@helper
def _faded(count: Any, left: Any) -> Any:
    return count * left if count > np.float32(1e-6) else _ZERO  # denormal floats are slow


@helper
def _note_sizes(entry: Record, view: Record) -> None:
    """Silence has no size, or all the clients of a server that stalls would look alike."""
    if view.sent_bytes:
        entry.request, entry.request_likeness = _with_size(
            entry.request, entry.request_likeness, _size_class(view.sent_bytes)
        )
    if view.received_bytes:
        entry.reply, entry.reply_likeness = _with_size(
            entry.reply, entry.reply_likeness, _size_class(view.received_bytes)
        )


@helper
def _with_size(mean: Any, likeness: Any, size: Any) -> tuple[Any, Any]:
    mean = mean or size
    nearness = max(_ONE, np.float32(100) - abs(size - mean))
    return mean + _SIZE_STEP * (size - mean), likeness + _SIZE_STEP * (nearness - likeness)


@helper
def _size_class(size: Any) -> Any:
    """About 100 log2(size), read off the float's bits: 1 is a difference of about 1%."""
    return np.float32(np.float32(size + np.uint64(16)).view(np.int32) - _ONE_AS_BITS) * np.float32(
        100 / (1 << 23)
    )
