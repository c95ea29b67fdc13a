import json

import pytest

from elmwatch.incidents.attacks import ATTACKS, describe_attack
from elmwatch.incidents.eve import eve_alert
from elmwatch.incidents.incident import SampleFlow
from elmwatch.model.bundle import load_bundle, shipped_names
from tests.service.examples import make_incident


def test_an_alert_has_what_suricatas_consumers_read():
    incident = make_incident(attack_type="ssh_bruteforce", raised_at=1_499_442_960.125, flows=40)
    alert = json.loads(json.dumps(eve_alert(incident, host="edge")))
    assert alert["timestamp"] == "2017-07-07T15:56:00.125000+0000"
    assert (alert["event_type"], alert["host"], alert["proto"]) == ("alert", "edge", "TCP")
    assert (alert["dest_ip"], alert["dest_port"]) == ("198.51.100.20", 22)
    assert 0 <= alert["flow_id"] < 2**51
    assert (alert["alert"]["signature_id"], alert["alert"]["severity"]) == (1_000_006, 1)
    assert alert["alert"]["metadata"]["mitre_technique_id"] == ["T1110.001"]
    assert (alert["elmwatch"]["attack_type"], alert["elmwatch"]["flows"]) == ("ssh_bruteforce", 40)
    assert "in_iface" not in alert


def test_many_sources_or_targets_still_give_real_addresses():
    alert = eve_alert(make_incident(source=None, target=None, target_port=None, sources=50_000))
    assert (alert["src_ip"], alert["dest_ip"]) == ("192.0.2.7", "198.51.100.20")
    assert alert["elmwatch"]["sources"] == 50_000


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ("TCP 128.232.110.120 34855 66.35.250.204 80", "1:LQU9qZlK+B5F3KDmev6m5PMibrg="),
        ("UDP 192.168.1.52 54585 8.8.8.8 53", "1:d/FP5EW3wiY1vCndhwleRRKHowQ="),
        (
            "TCP 2001:470:e5bf:dead:4957:2174:e82c:4887 63943 2607:f8b0:400c:c03::1a 25",
            "1:/qFaeAR+gFe1KYjMzVDsMv+wgU4=",
        ),
        ("ICMP 192.168.0.89 0 192.168.0.1 0", None),
    ],
)
def test_community_id_matches_the_specifications_vectors(ends, expected):
    protocol, source, source_port, target, target_port = ends.split()
    flow = SampleFlow(
        0, 0, protocol, source, int(source_port), target, int(target_port), 1, 0, 0, 0
    )
    assert eve_alert(make_incident(samples=(flow,))).get("community_id") == expected


def test_each_type_has_a_signature_id_of_its_own():
    assert len({describe_attack(name).signature_id for name in ATTACKS}) == len(ATTACKS)


@pytest.mark.parametrize(
    ("label", "name"),
    [("PortScan", "port_scan"), ("Web Attack - XSS", "web_attack_xss"), ("Botnet", "bot")],
)
def test_a_data_sets_spelling_names_the_same_attack(label, name):
    assert describe_attack(label) == ATTACKS[name]


def test_every_type_of_a_shipped_bundle_is_described():
    types = {name for bundle in shipped_names() for name in load_bundle(bundle).attack_types}
    assert "port_scan" in types
    assert [name for name in types if describe_attack(name) not in ATTACKS.values()] == []


def test_a_users_own_type_gets_a_lasting_id():
    attack = describe_attack("DNS tunnel")
    assert (attack.signature_id, attack.title) == (1_242_906, "DNS tunnel")
    assert describe_attack("Mirai").signature_id != attack.signature_id
