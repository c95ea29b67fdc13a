import random
import sqlite3
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from elmwatch.errors import InputError
from elmwatch_service.store import Store
from elmwatch_service.store.search import Filter, Search, find_page, timeline, totals
from tests.service.examples import make_incident


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "incidents.db", keep=150)) as store:
        yield store


def test_a_growing_incident_keeps_its_row_and_acknowledgement(store):
    incident = make_incident(flows=10)
    [first] = store.record([incident], "sensor", "edge")
    store.acknowledge(incident.id, True)
    [grown] = store.record([replace(incident, flows=20)], "sensor", "edge")
    assert (grown.number, grown.flows, grown.status) == (first.number, 20, "acknowledged")
    assert store.changed_after(first.change) == [grown]
    assert store.raised_after(first.number) == []


def test_a_repeated_older_or_foreign_copy_changes_nothing(store):
    incident = make_incident(flows=10, packets=50)
    stored = store.record([incident], "sensor", "edge")
    copies = [incident, replace(incident, flows=9), replace(incident, packets=49)]
    assert store.record(copies, "sensor", "edge") == stored * 3
    assert store.record([replace(incident, flows=99)], "upload", "edge") == stored


def test_the_oldest_make_way_and_numbers_are_never_reused(store):
    stored = store.record([make_incident() for _ in range(160)], "sensor", "edge")
    assert store.raised_after(0, 1000) == stored[10:]
    assert totals(store.database, "status") == {"open": 150}


def test_a_mute_covers_open_and_later_incidents_until_it_is_removed(store):
    sources = ["192.0.2.7", "192.0.2.200", None, "2001:db8::1"]
    store.record([make_incident(source=source) for source in sources], "sensor", "edge")
    mute = store.add_mute("port_scan", source="192.0.2.0/28")
    store.record([make_incident(), make_incident(attack_type="bot")], "sensor", "edge")
    muted = [incident.number for incident in store.raised_after(0) if incident.status == "muted"]
    assert (muted, store.mutes()[0].incidents) == ([1, 5], 2)
    assert store.remove_mute(mute.id)
    assert totals(store.database, "status") == {"open": 6}


def test_an_expired_mute_covers_nothing_new(store):
    store.add_mute("port_scan", seconds=0.001)
    time.sleep(0.01)
    assert store.record([make_incident()], "sensor", "edge")[0].status == "open"
    assert store.mutes() == []


def test_an_old_capture_is_listed_by_its_arrival(store):
    store.record([make_incident()], "sensor", "edge")
    [upload] = store.record([make_incident(raised_at=1e9)], "upload", "edge")
    assert find_page(store.database, Search()).incidents[0] == upload


def test_pages_and_timeline_agree_with_plain_filtering(store):
    pick = random.Random(1).choice
    choices = {
        "attack_type": ["port_scan", "bot", "syn_flood"],
        "origin": ["sensor", "fleet"],
        "sensor": ["east", "west"],
        "status": ["open", "acknowledged", "muted"],
    }
    hosts, times = ["192.0.2.1", "192.0.2.2", "2001:db8::1"], range(600_000, 606_000, 120)
    store.add_mute("bot", source=hosts[0])
    for _ in range(200):
        ends = {
            "source": pick([*hosts, None]),
            "target": pick(hosts),
            "raised_at": pick(times) + 0.1,
        }
        incident = make_incident(attack_type=pick(choices["attack_type"]), **ends)
        store.record([incident], pick(choices["origin"]), pick(choices["sensor"]))
        store.acknowledge(incident.id, pick([True, False, False]))
    held = sorted(store.raised_after(0, 1000), key=lambda i: (-i.reported_at, -i.number))

    for _ in range(100):
        kind = {key: pick(values) for key, values in choices.items() if pick([0, 0, 1])}
        since, until = sorted([pick(times), pick(times)])
        span, address = {"since": since, "until": until + 59}, pick([*hosts, None, None])
        of_kind = [i for i in held if all(getattr(i, key) == kind[key] for key in kind)]
        in_span = [i for i in of_kind if since <= i.reported_at <= until + 59]
        listed, cursor = [], None
        while cursor or not listed:
            search = Search(**kind, **span, address=address, limit=4, cursor=cursor)
            page = find_page(store.database, search)
            listed.append(page.incidents)
            cursor = page.next
        matches = [i for i in in_span if not address or address in (i.source, i.target)]
        assert [incident for page in listed for incident in page] == matches
        buckets = timeline(store.database, Filter(**kind, **span)).buckets
        counted = {(each.start, name): n for each in buckets for name, n in each.counts.items()}
        assert counted == Counter((int(i.reported_at), i.attack_type) for i in in_span)


def test_cursors_outlast_the_store_being_closed(tmp_path):
    with closing(Store(tmp_path / "incidents.db")) as store:
        store.save_cursor("webhook", 7)
    with closing(Store(tmp_path / "incidents.db")) as store:
        assert (store.cursor("webhook"), store.cursor("syslog")) == (7, None)


def test_a_newer_store_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "incidents.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Upgrade elmwatch"):
        Store(tmp_path / "incidents.db")
