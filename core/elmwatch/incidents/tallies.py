"""Which flagged views belong together, and when there are enough of them to raise an incident.

A view counts towards three tallies of its attack type: for its pair of hosts, for its target and
for its source. The last two can be raised only when they gather many hosts, and then stand for all
their pairs. Each flagged view adds evidence and every other view of the same hosts takes some away,
so stray verdicts never add up on a busy server, and one attack seldom gets two names.
"""

from typing import Any

import numpy as np

from elmwatch.capture.packet import UDP
from elmwatch.compiled import Record, helper, kernel
from elmwatch.hashing import address_key, joined_key
from elmwatch.incidents.book import BY_PAIR, BY_SOURCE, BY_TARGET, Book
from elmwatch.lookup import Lookup, claim_slot, expect_entry, expect_key, find_slot
from elmwatch.view import PROVEN, SECOND

ENOUGH = (8.0, 24.0, 24.0)  # evidence that raises each kind of tally; a flagged view adds 1
MANY = 5  # hosts
QUIET = 600 * SECOND  # without a flagged view, after which an incident is over
_HEAVIEST = 4.2  # that a large flow's view adds: two raise an incident, and one never does
_COST_OF_A_BENIGN_VIEW = (0.25, 0.05, 0.1)
_COST_OF_ANOTHER_TYPE = (1.0, 0.5, 0.5)
# A target forgets sooner: attackers that come one after another are no crowd.
_MEMORY = (300 * SECOND, 60 * SECOND, 300 * SECOND)


@kernel
def tally_views(
    book: Book,
    views: np.ndarray,
    nodes: np.ndarray,
    type_keys: np.ndarray,
    outcomes: np.ndarray,
    reports: np.ndarray,
) -> int:
    """Copies each raised tally that changed into `reports`, and says how many there are."""
    for index in range(len(views)):
        _fill_keys(views[index], type_keys[nodes[index]], book.seeds, outcomes[index])
    book.state[0].batch += 1
    batch, count = book.state[0].batch, 0
    for index in range(len(views)):
        outcome = outcomes[index]
        if nodes[index] < 0:
            _add_benign(book.hosts, outcome)
            continue
        if index + 8 < len(views):
            _expect(book.marks, outcomes[index + 8], outcomes[index + 4])
        tally = _add_flagged(book, views[index], outcome)
        if tally.is_raised:
            if tally.batch != batch:
                tally.batch, tally.report, count = batch, count, count + 1
            outcome.report = tally.report
            reports[tally.report] = tally
    return count


@helper
def _fill_keys(view: Record, attack: Any, seeds: np.ndarray, outcome: Record) -> None:
    source = address_key(view.client_high, view.client_low, seeds)
    target = address_key(view.server_high, view.server_low, seeds)
    pair = joined_key(source, target, seeds)
    ports = view.protocol << 32 | view.client_port << 16 | view.server_port
    outcome.hosts[BY_PAIR], outcome.hosts[BY_TARGET] = pair, target
    outcome.hosts[BY_SOURCE] = ~source
    outcome.flow = joined_key(joined_key(pair, ports, seeds), view.start, seeds) ^ attack
    outcome.attack, outcome.report, outcome.proves_source = attack, -1, False


@helper
def _member_key(outcome: Record, by: int) -> Any:
    return outcome.hosts[BY_PAIR] ^ outcome.hosts[by] ^ outcome.attack


@helper
def _expect(marks: Lookup, later: Record, sooner: Record) -> None:
    expect_key(marks, later.flow)
    expect_key(marks, _member_key(later, BY_TARGET))
    expect_entry(marks, sooner.flow)
    expect_entry(marks, _member_key(sooner, BY_TARGET))


@helper
def _add_benign(hosts: Lookup, outcome: Record) -> None:
    for by in (BY_PAIR, BY_TARGET, BY_SOURCE):
        slot = find_slot(hosts, outcome.hosts[by])
        hosts.entries[slot].benign += slot != 0


@helper
def _add_flagged(book: Book, view: Record, outcome: Record) -> Record:
    """Adds the view to its tallies, and gives the one that it belongs to."""
    entries, moment = book.tallies.entries, view.start + view.age
    owner, tally = -1, entries[0]
    for by in (BY_PAIR, BY_TARGET, BY_SOURCE):
        known = entries[find_slot(book.tallies, outcome.hosts[by] ^ outcome.attack)]
        if known.is_raised and abs(moment - known.latest) < QUIET:
            owner = by
            break
    news = _news(book.marks, view, outcome.flow)
    for by in (BY_TARGET, BY_SOURCE, BY_PAIR):
        # Pairs of forged addresses are endless, so a raised crowd follows only the proven ones.
        if owner >= 0 and by != owner and not (by == BY_PAIR and view.handshake == PROVEN):
            continue
        current = _current(book, outcome.hosts[by] ^ outcome.attack, by, view)
        _count(book, current, view, outcome, news)
        _weigh(book.hosts.entries[claim_slot(book.hosts, outcome.hosts[by])], current, view)
        is_enough = current.evidence >= ENOUGH[by] and (by == BY_PAIR or current.members >= MANY)
        if owner < 0 and is_enough:
            current.is_raised, owner = True, by
        if by == owner:
            tally = current
        if by == BY_PAIR:
            outcome.proves_source = is_enough and 2 * current.proven > current.flows
    return tally


@helper
def _news(marks: Lookup, view: Record, flow: Any) -> tuple[bool, int, int]:
    """Whether the flow is flagged for the first time, and its packets and bytes since the last."""
    mark = marks.entries[claim_slot(marks, flow)]
    packets = np.int64(view.sent_packets) + np.int64(view.received_packets)
    size = np.int64(view.sent_bytes + view.received_bytes)
    news = not mark.tally, max(0, packets - mark.packets), max(0, size - mark.bytes)
    mark.tally, mark.packets, mark.bytes = 1, packets, size
    return news


@helper
def _current(book: Book, key: Any, by: int, view: Record) -> Record:
    """The tally with this key; a new one if the last has gone quiet."""
    entries, moment = book.tallies.entries, view.start + view.age
    slot = claim_slot(book.tallies, key)
    tally = entries[slot]
    if not tally.number or abs(moment - tally.latest) >= QUIET:
        following, lives = tally.next, tally.lives
        entries[slot] = entries[0]
        book.state[0].tallies += 1
        tally.key, tally.next, tally.lives = key, following, lives
        tally.number = book.state[0].tallies
        tally.by, tally.first_seen, tally.latest = by, view.start, moment
    return tally


@helper
def _count(book: Book, tally: Record, view: Record, outcome: Record, news: Any) -> None:
    is_new, packets, size = news
    tally.first_seen = min(tally.first_seen, view.start)
    tally.last_seen = max(tally.last_seen, view.start + view.duration)
    tally.packets += packets
    tally.bytes += size
    if is_new or not tally.flows:
        tally.flows += 1
        tally.unanswered += not view.received_packets
        tally.fruitless += not view.received_bytes
        tally.proven += view.handshake == PROVEN and not view.tunnelled
        port = joined_key(tally.key, view.server_port, book.seeds)
        tally.ports += _is_first(book.marks, port, tally)
        if tally.by != BY_PAIR:
            tally.members += _is_first(book.marks, _member_key(outcome, tally.by), tally)


@helper
def _is_first(marks: Lookup, key: Any, tally: Record) -> bool:
    mark = marks.entries[claim_slot(marks, key)]
    before, mark.tally = mark.tally, tally.number
    return before != mark.tally


@helper
def _weigh(hosts: Record, tally: Record, view: Record) -> None:
    moment = view.start + view.age
    cost = _COST_OF_A_BENIGN_VIEW[tally.by] * max(0, hosts.benign - tally.benign_before)
    cost += _COST_OF_ANOTHER_TYPE[tally.by] * max(0, hosts.flagged - tally.flagged_before)
    left = 1 - max(0, moment - tally.latest) / _MEMORY[tally.by]
    # Some attacks are a few flows with very many requests or datagrams.
    bulk = view.sent_packets / 300 if view.protocol == UDP else view.turns / 120
    weight = min(1 + bulk, _HEAVIEST)
    tally.evidence = max(0, tally.evidence * left - cost) + weight
    hosts.flagged += 1
    tally.benign_before, tally.flagged_before = hosts.benign, hosts.flagged
    tally.latest = max(tally.latest, moment)
