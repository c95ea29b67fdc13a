"""A sensor on the server itself, which tells people and blocks attackers."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from lab.network import INTERFACE, V4
from lab.usual import usual_attacks
from tests.service.running import eventually, serving

BLOCK_SECONDS = 8
CLIENT = "10.101.0.7"


@contextlib.contextmanager
def webhook():
    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


@pytest.fixture
def guarded(stage, tmp_path):
    with stage.network.server.entered(), webhook() as (url, bodies):
        settings = (
            f"webhook_url={url}",
            f"eve_file={tmp_path}/eve",
            f"block_seconds={BLOCK_SECONDS}",
        )
        flags = [word for setting in settings for word in ("--set", setting)]
        with serving(tmp_path, "--interface", INTERFACE, "--blocking", "on", *flags) as service:
            yield service, bodies


def is_served(stage, host, source):
    request = ["curl", "-sf", "-m", 1, "--interface", source, stage.url("health")]
    return host.start(*request, seconds=5).wait() == 0


def blocked(service):
    return [block["address"] for block in service.get("/v1/blocks")["blocks"]]


def test_guessing_is_shown_and_cut_off_until_the_block_expires(stage, guarded, tmp_path, request):
    (service, webhook_bodies), network = guarded, stage.network
    guessing = usual_attacks(stage)["ssh_bruteforce"]
    assert is_served(stage, network.attacker, guessing.source)
    hydra = guessing.start()
    assert eventually(lambda: blocked(service)) == [guessing.source]
    assert not is_served(stage, network.attacker, guessing.source)
    assert is_served(stage, network.clients, CLIENT)
    hydra.terminate()

    alert = json.loads(eventually((tmp_path / "eve").read_text))
    assert (alert["elmwatch"]["attack_type"], alert["src_ip"]) == (
        "ssh_bruteforce",
        guessing.source,
    )
    assert guessing.source in eventually(lambda: webhook_bodies)[0]
    page = request.getfixturevalue("browser").new_page()  # started here, on the server's loopback
    page.goto(service.url)
    expect(page.locator("tbody tr").first).to_contain_text(guessing.source)
    eventually(lambda: is_served(stage, network.attacker, guessing.source), 90)


def test_forged_sources_get_nobody_blocked(stage, guarded):
    service, _ = guarded
    for _ in range(10):
        assert is_served(stage, stage.network.clients, CLIENT)
    stage.behave(stage.network.attacker, "attackers", "forged_syns", 5).wait()
    probes = f"hping3 -qn -S -a {CLIENT} -p ++1 -c 1500 -i u2000 {V4.server}"
    scan = stage.attack(*probes.split(), seconds=10)
    while scan.poll() is None:
        assert is_served(stage, stage.network.clients, CLIENT)
        time.sleep(0.2)
    time.sleep(3)
    found = {(incident["attack_type"], incident["source"]) for incident in service.incidents()}
    assert found == {("syn_flood", None), ("port_scan", CLIENT)}
    assert blocked(service) == []
    assert is_served(stage, stage.network.clients, CLIENT)
