"""A real sensor on a mirror port, watching real tools and servers on two other hosts."""

import time

import pytest

from lab.network import INTERFACE, V4
from lab.ordinary import ORDINARY
from lab.usual import usual_attacks
from tests.service.running import eventually, serving

SCANS_AND_FLOODS = ("port_scan", "syn_flood", "udp_flood", "http_flood")


def blamed(service):
    return sorted(
        (each["attack_type"], each["source"], each["target"]) for each in service.incidents()
    )


def processed(service):
    return service.get("/v1/status")["sensor"]["counts"]["processed"]


@pytest.mark.parametrize("capture", ["ring", "scapy"])
def test_a_scan_is_reported_and_ordinary_requests_are_not(stage, tmp_path, capture):
    scan = usual_attacks(stage)["port_scan"]
    flags = "--interface", INTERFACE, "--capture", capture
    with stage.network.sensor.entered(), serving(tmp_path, *flags) as service:
        for page in range(60):
            stage.network.clients.run("curl", "-sf", "-o", "/dev/null", stage.url(page % 3))
        time.sleep(2)
        assert processed(service) > 500
        assert blamed(service) == []
        scan.start().wait()
        assert eventually(lambda: blamed(service)) == [("port_scan", scan.source, scan.target)]


def test_each_type_alerts_in_time_under_its_own_name(stage, tmp_path):
    attacks = usual_attacks(stage)
    with stage.network.sensor.entered(), serving(tmp_path, "--interface", INTERFACE) as service:
        ORDINARY["small_office"](stage, 45)
        for name in SCANS_AND_FLOODS:
            attacks[name].start().wait()
        for tool in [
            attack.start() for name, attack in attacks.items() if name not in SCANS_AND_FLOODS
        ]:
            tool.wait()
        assert blamed(service) == sorted((name, *attack[:2]) for name, attack in attacks.items())
        for incident in service.incidents():
            # On the packets' own clock, so how fast this machine judges them plays no part.
            delay = incident["raised_at"] - incident["first_seen"]
            assert delay < (2 if incident["attack_type"] in SCANS_AND_FLOODS else 30)


def test_hard_ordinary_traffic_raises_nothing(stage, tmp_path):
    scenes = [
        ("busy_web_server", "resolver", "websockets", "passive_ftp"),
        ("nat_gateway", "idle_keep_alive", "ssh_automation", "backups"),
        ("proxy", "health_checks", "retries"),
    ]
    with stage.network.sensor.entered(), serving(tmp_path, "--interface", INTERFACE) as service:
        for together in scenes:
            for clients in [ORDINARY[name](stage, 13) for name in together]:
                clients.wait()
        time.sleep(2)
        assert service.get("/v1/status")["sensor"]["counts"]["flows"] > 2000
        assert blamed(service) == []


def test_a_scan_hidden_in_a_flood_of_forged_sources_is_reported_in_bounded_memory(stage, tmp_path):
    scan = usual_attacks(stage)["port_scan"]
    with stage.network.sensor.entered(), serving(tmp_path, "--interface", INTERFACE) as service:
        flood = f"hping3 -qn -S -p 81 --rand-source -i u1 -c 2000000 {V4.server}"
        stage.attack(*flood.split(), seconds=120)
        eventually(lambda: service.get("/v1/status")["sensor"]["counts"]["evicted_flows"], 120)
        scan.start().wait()
        expected = [("port_scan", scan.source, scan.target), ("syn_flood", None, V4.server)]
        eventually(lambda: blamed(service) == expected)
        assert service.memory("VmHWM") < 512e6
