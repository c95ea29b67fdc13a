from dataclasses import replace

import numpy as np
import pytest

from elmwatch.capture.packet import ACK, RST, SYN
from elmwatch.model.bundle import load_bundle
from elmwatch.pipeline import PacketDetector, latest
from tests.detection.traffic import (
    ATTACKER,
    START,
    VICTIM,
    busy_server,
    forged_flood,
    hosts,
    merged,
    packets,
    scan,
    visits,
)


@pytest.fixture
def detector():
    return PacketDetector(load_bundle("live"))


def blamed(incidents):
    return [(each.attack_type, each.source, each.target) for each in incidents]


def flood_of_requests(**fields):
    return visits(np.arange(3000) / 1000, ATTACKER, 850, 80, **fields)


def test_a_scan_of_every_port_is_one_incident_that_explains_itself(detector):
    [incident] = detector.run([scan(65_535, rate=16_384)])
    assert blamed([incident]) == [("port_scan", ATTACKER, VICTIM)]
    assert incident.evidence == "65,535 ports in 4 s, 100% with no data in reply"
    assert (incident.flows, incident.packets) == (65_535, 131_070)
    assert incident.raised_at - START < 2
    *passed, fired = incident.walk
    assert fired.attack_type == "port_scan"
    assert fired.score > fired.threshold
    assert all(check.score <= check.threshold for check in passed)
    assert any("ports tried" in r.meaning and r.value > 10 * r.usual for r in incident.reasons)


def test_a_sweep_is_one_incident_by_its_source(detector):
    sweep = packets(np.arange(2000) / 300, ATTACKER, hosts("10.1.0.0", 2000), 40_000, 445)
    [incident] = detector.run([sweep])
    assert blamed([incident]) == [("port_scan", ATTACKER, None)]
    assert (incident.targets, incident.target_port) == (2000, 445)


def test_a_flood_from_many_sources_is_one_incident_of_bounded_size(detector):
    [incident] = detector.run([forged_flood(50_000)])
    assert blamed([incident]) == [("syn_flood", None, VICTIM)]
    assert incident.sources > 49_000
    assert len(incident.samples) == 10
    assert incident.proven_sources == ()


def test_the_victim_of_a_reflection_is_not_blamed(detector):
    flood = forged_flood(5000)
    ends = flood["source_low"], VICTIM, 443, flood["source_port"]
    times = np.arange(5000) / 2000
    resets = packets(times + 1e-4, ends[1], ends[0], ends[3], ends[2], RST)
    incidents = detector.run([merged(packets(times, *ends, SYN | ACK, header=24), resets)])
    assert blamed(incidents) == [("syn_flood", None, VICTIM)]


def test_only_attackers_are_blamed_on_a_busy_server(detector):
    traffic = merged(busy_server(), scan(at=5, source="203.0.113.5"), flood_of_requests())
    assert sorted(blamed(detector.run([traffic]))) == [
        ("http_flood", ATTACKER, VICTIM),
        ("port_scan", "203.0.113.5", VICTIM),
    ]


@pytest.mark.parametrize(
    "seen",
    [
        lambda made: made,
        lambda made: made[made["target_port"] == 80],
        lambda made: made[made["source_port"] == 80],
        lambda made: made[made["flags"] & SYN == 0],
    ],
    ids=["whole", "requests only", "replies only", "no handshakes"],
)
def test_a_busy_server_raises_nothing_however_it_is_seen(detector, seen):
    assert detector.run([seen(busy_server())]) == []


def test_a_short_burst_of_equal_requests_raises_nothing(detector):
    assert detector.run([visits(np.arange(150) / 300, ATTACKER, 850, 80)]) == []


def test_a_scan_hidden_in_a_flood_that_overruns_the_tables_is_reported(detector):
    traffic = merged(forged_flood(1_200_000, rate=200_000), scan(300, at=3.5, rate=150))
    incidents = detector.run(np.array_split(traffic, 100))
    assert blamed(incidents) == [("syn_flood", None, VICTIM), ("port_scan", ATTACKER, VICTIM)]
    counts = detector.counts()
    assert counts["evicted_flows"] > 0 < counts["forgotten_contexts"]
    assert incidents[0].flows > 0.99 * 1_200_000


def test_an_alert_does_not_wait_for_another_packet(detector):
    assert detector.add(scan(200)) == []
    assert blamed(detector.tick((START + 2) * 10**6)) == [("port_scan", ATTACKER, VICTIM)]


def test_an_attack_after_a_long_pause_is_a_new_incident(detector):
    first, second = detector.run([scan(), scan(at=100), scan(at=3600)])
    assert (first.ports, first.flows, second.flows) == (1000, 2000, 1000)


def test_attackers_that_come_one_after_another_are_each_named(detector):
    sources = [f"203.0.113.{minute}" for minute in range(1, 11)]
    scans = [scan(at=60 * minute, source=source) for minute, source in enumerate(sources)]
    assert [incident.source for incident in detector.run(scans)] == sources


@pytest.mark.parametrize("jump", [-86_400, 86_400])
def test_detection_goes_on_after_the_clock_jumps(detector, jump):
    detector.add(busy_server(500))
    detector.add(scan(200, at=jump))
    assert blamed(detector.tick((START + jump + 3) * 10**6)) == [("port_scan", ATTACKER, VICTIM)]


@pytest.mark.parametrize("batches", [3, 977])
def test_incidents_do_not_depend_on_how_packets_are_batched(detector, batches):
    traffic = merged(busy_server(2000), scan(at=2), forged_flood(8000, 1000, "192.0.2.2"))
    other = PacketDetector(load_bundle("live"))
    reports = [each for batch in np.array_split(traffic, batches) for each in other.add(batch)]
    whole, pieced = detector.run([traffic]), latest(reports + other.finish())
    assert len(whole) == 2
    assert [replace(each, id="") for each in whole] == [replace(each, id="") for each in pieced]


@pytest.mark.parametrize(
    ("fields", "proven"), [({}, (ATTACKER,)), ({"guess": 77}, ()), ({"tunnelled": True}, ())]
)
def test_a_source_is_proven_only_by_a_handshake_that_it_could_not_forge(detector, fields, proven):
    [incident] = detector.run([flood_of_requests(**fields)])
    assert incident.proven_sources == proven


def test_a_scan_forged_from_a_connected_client_proves_nothing(detector):
    browsing = visits(np.arange(40) / 10, ATTACKER, np.arange(40) * 97 + 300, port=8080)
    [incident] = detector.run([merged(browsing, scan())])
    assert (incident.source, incident.proven_sources) == (ATTACKER, ())
