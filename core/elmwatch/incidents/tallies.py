"""Which flagged views belong together, and when there are enough of them to raise an incident.

A view counts towards three tallies of its attack type: for its pair of hosts, for its target and
for its source. The last two can be raised only when they gather many hosts, and then stand for all
their pairs. Each flagged view adds evidence and every other view of the same hosts takes some away,
so stray verdicts never add up on a busy server, and one attack does not get two names.
"""

from typing import Any, NamedTuple

import numpy as np

from elmwatch.capture.packet import UDP
from elmwatch.compiled import Record, helper, kernel
from elmwatch.hashing import SEEDS, address_key, joined_key
from elmwatch.lookup import ENTRY_FIELDS, Lookup, claim_slot, find_slot, new_lookup
from elmwatch.view import PROVEN, SECOND

BY_PAIR, BY_TARGET, BY_SOURCE = range(3)
ENOUGH = (8.0, 24.0, 24.0)  # evidence that raises each kind of tally; a flagged view adds 1 to 4
MANY = 5  # hosts
QUIET = 600 * SECOND  # without a flagged view, after which an incident is over
_COST_OF_A_BENIGN_VIEW = (0.25, 0.05, 0.1)
_COST_OF_ANOTHER_TYPE = (1.0, 0.5, 0.5)
_EVIDENCE_FADES_IN = 300 * SECOND

TALLY = np.dtype(
    [
        *ENTRY_FIELDS,
        ("incident", "i8"),  # serial number, once raised
        ("by", "i8"),
        ("evidence", "f8"),
        ("benign_before", "i8"),  # the hosts' counts of views when it was last added to
        ("flagged_before", "i8"),
        ("latest", "i8"),  # moment of the latest view
        ("earliest", "i8"),  # start of its first flow, which sets its marks apart from a past one's
        ("first_seen", "i8"),
        ("last_seen", "i8"),
        ("flows", "i8"),
        ("packets", "i8"),
        ("bytes", "i8"),
        ("unanswered", "i8"),
        ("fruitless", "i8"),
        ("proven", "i8"),
        ("members", "i8"),  # distinct sources of a target, or targets of a source
        ("ports", "i8"),
        ("batch", "i8"),  # the batch in which it was last reported, and where
        ("report", "i8"),
    ],
    align=True,
)
# A mark notes that a flow, host or port has been counted, or counts the views of some hosts.
_MARK = np.dtype([*ENTRY_FIELDS, ("first", "i8"), ("second", "i8")], align=True)
_STATE = np.dtype([("incidents", "i8"), ("batch", "i8"), ("reports", "i8")])
OUTCOME = np.dtype([("report", "i4"), ("proves_source", "?")], align=True)


class Tallies(NamedTuple):
    tallies: Lookup
    hosts: Lookup  # marks: benign and flagged views since the first flagged one
    seen: Lookup  # marks: for a flow, the packets and bytes counted
    state: np.ndarray
    seeds: np.ndarray


def new_tallies() -> Tallies:
    marks = new_lookup(_MARK, 50_000), new_lookup(_MARK, 250_000)
    return Tallies(new_lookup(TALLY, 50_000), *marks, np.zeros(1, _STATE), SEEDS)


@kernel
def tally_views(
    book: Tallies,
    views: np.ndarray,
    nodes: np.ndarray,
    type_keys: np.ndarray,
    outcomes: np.ndarray,
    reports: np.ndarray,
) -> int:
    """Copies each raised tally that changed into `reports`, and says how many there are.

    A view's outcome is its place there, or -1.
    """
    state = book.state[0]
    state.batch += 1
    state.reports = 0
    for index in range(len(views)):
        view, outcome = views[index], outcomes[index]
        outcome.report, outcome.proves_source = -1, False
        source = address_key(view.client_high, view.client_low, book.seeds)
        target = address_key(view.server_high, view.server_low, book.seeds)
        hosts = joined_key(source, target, book.seeds), target, ~source
        if nodes[index] < 0:
            for key in hosts:
                slot = find_slot(book.hosts, key)
                book.hosts.entries[slot].first += slot != 0
            continue
        tally = _add_flagged(book, view, hosts, type_keys[nodes[index]], outcome)
        if tally.incident:
            if tally.batch != state.batch:
                tally.batch, tally.report = state.batch, state.reports
                state.reports += 1
            outcome.report = tally.report
            reports[tally.report] = tally
    return state.reports


@helper
def _add_flagged(book: Tallies, view: Record, hosts: Any, attack: Any, outcome: Record) -> Record:
    """Adds the view to its tallies, and gives the one that it belongs to."""
    entries, moment = book.tallies.entries, view.start + view.age
    owner = -1
    for by in (BY_SOURCE, BY_TARGET, BY_PAIR):
        tally = entries[find_slot(book.tallies, joined_key(hosts[by], attack, book.seeds))]
        if tally.incident and abs(moment - tally.latest) < QUIET:
            owner = by
    news = _news(book, view, hosts[BY_PAIR], attack)
    tally = entries[0]
    for by in (BY_TARGET, BY_SOURCE, BY_PAIR):
        # Pairs of forged addresses are endless, so a raised crowd follows only the proven ones.
        if owner >= 0 and by != owner and not (by == BY_PAIR and view.handshake == PROVEN):
            continue
        current = _current(book, hosts[by], attack, moment)
        _count(book, current, by, view, hosts[BY_PAIR], news)
        _weigh(book, current, by, view, hosts[by])
        is_enough = current.evidence >= ENOUGH[by] and (by == BY_PAIR or current.members >= MANY)
        if owner < 0 and is_enough:
            book.state[0].incidents += 1
            current.incident, owner = book.state[0].incidents, by
        if by == owner:
            tally = current
        if by == BY_PAIR:
            outcome.proves_source = is_enough and 2 * current.proven > current.flows
    return tally


@helper
def _news(book: Tallies, view: Record, pair: Any, attack: Any) -> tuple[bool, int, int]:
    """Whether the flow is flagged for the first time, and its packets and bytes since the last."""
    ports = view.protocol << 32 | view.client_port << 16 | view.server_port
    flow = joined_key(joined_key(pair, ports, book.seeds), view.start, book.seeds)
    mark = book.seen.entries[claim_slot(book.seen, flow ^ attack)]
    packets = np.int64(view.sent_packets) + np.int64(view.received_packets)
    size = np.int64(view.sent_bytes + view.received_bytes)
    news = mark.first == 0, max(0, packets - mark.first), max(0, size - mark.second)
    mark.first, mark.second = max(1, packets), size
    return news


@helper
def _current(book: Tallies, hosts: Any, attack: Any, moment: int) -> Record:
    entries = book.tallies.entries
    slot = claim_slot(book.tallies, joined_key(hosts, attack, book.seeds))
    tally = entries[slot]
    if abs(moment - tally.latest) >= QUIET:
        key, following, lives = tally.key, tally.next, tally.lives
        entries[slot] = entries[0]
        tally.key, tally.next, tally.lives, tally.latest = key, following, lives, moment
    return tally


@helper
def _count(book: Tallies, tally: Record, by: int, view: Record, pair: Any, news: Any) -> None:
    is_new, packets, size = news
    if not tally.flows:
        tally.by, tally.first_seen, tally.earliest = by, view.start, view.start
        is_new = True
    tally.first_seen = min(tally.first_seen, view.start)
    tally.last_seen = max(tally.last_seen, view.start + view.duration)
    tally.packets += packets
    tally.bytes += size
    if is_new:
        tally.flows += 1
        tally.unanswered += not view.received_packets
        tally.fruitless += not view.received_bytes
        tally.proven += view.handshake == PROVEN and not view.tunnelled
        own = joined_key(tally.key, tally.earliest, book.seeds)
        tally.ports += _is_first(book.seen, joined_key(own, view.server_port, book.seeds))
        if by != BY_PAIR:
            tally.members += _is_first(book.seen, own ^ pair)


@helper
def _is_first(seen: Lookup, key: Any) -> bool:
    mark = seen.entries[claim_slot(seen, key)]
    mark.first += 1
    return mark.first == 1


@helper
def _weigh(book: Tallies, tally: Record, by: int, view: Record, hosts: Any) -> None:
    counts, moment = book.hosts.entries[claim_slot(book.hosts, hosts)], view.start + view.age
    cost = _COST_OF_A_BENIGN_VIEW[by] * max(0, counts.first - tally.benign_before)
    cost += _COST_OF_ANOTHER_TYPE[by] * max(0, counts.second - tally.flagged_before)
    left = 1 - max(0, moment - tally.latest) / _EVIDENCE_FADES_IN
    # Some attacks are a few flows with very many requests or datagrams.
    weight = 1 + min(3, view.sent_packets / 300 if view.protocol == UDP else view.turns / 120)
    tally.evidence = max(0, tally.evidence * left - cost) + weight
    counts.second += 1
    tally.benign_before, tally.flagged_before = counts.first, counts.second
    tally.latest = max(tally.latest, moment)
