"""Sensors and a centre in this process, with a real broker between them."""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import asdict, replace

import nats
import pytest

from elmwatch.errors import InputError
from elmwatch_service.fleet import Fleet
from elmwatch_service.fleet.messages import STREAMS
from elmwatch_service.settings import Settings
from elmwatch_service.store import Store
from tests.needs import need_programs
from tests.service.examples import make_incident
from tests.service.running import eventually


@pytest.fixture
def join(broker, tmp_path):
    """Starts a member and gives it with its store. The one named "centre" is the centre."""
    with ExitStack() as stack:

        def join(name, **changes):
            store = stack.enter_context(closing(Store(tmp_path / f"{name}.db")))
            role = "centre" if name == "centre" else "sensor"
            usual = {"nats_url": broker.url, "data_dir": tmp_path, "heartbeat_seconds": 0.3}
            settings = Settings(**usual | changes, sensor_name=name, fleet_role=role)
            return stack.enter_context(Fleet(settings, store, lambda: {"ready": True})), store

        yield join


def publish(broker, *messages):
    async def send():
        async with await nats.connect(broker.url) as client:
            for subject, body in messages:
                await client.jetstream().publish(subject, body)

    asyncio.run(send())


def message(incident, **changes):
    body = {"version": 1, "kind": "incident", "origin": "sensor", "incident": asdict(incident)}
    return "elmwatch.incident.edge", json.dumps(body | changes).encode()


def rows(store):
    return [(row.id, row.sensor, row.origin, row.flows) for row in store.raised_after(0)]


def test_incidents_reach_the_centre_whole_and_grow_there(broker, join):
    broker.start()
    _, central = join("centre")
    (_, east), (_, west) = join("east.example"), join("west")
    incident = make_incident(id="same", proven_sources=("192.0.2.7",))
    east.record([incident], "sensor", "east.example")
    arrived = eventually(lambda: central.get("same@east.example"))
    assert asdict(replace(incident, id=arrived.id)).items() <= asdict(arrived).items()

    west.add_mute(attack_type="bot")
    west.record([make_incident(attack_type="bot")], "sensor", "west")
    west.record([make_incident()], "demo", "west")
    west.record([incident], "upload", "west")
    east.record([replace(incident, flows=2000)], "sensor", "east.example")
    expected = [
        ("same@east.example", "east.example", "fleet", 2000),
        ("same@west", "west", "upload", 1000),
    ]
    eventually(lambda: rows(central) == expected)


def test_redelivery_neither_repeats_an_incident_nor_rolls_it_back(broker, join):
    broker.start()
    centre, central = join("centre")
    eventually(lambda: centre.counts()["connected"])
    first = make_incident(id="a")
    second = replace(first, flows=2000)
    third = replace(second, packets=9000, last_seen=first.last_seen + 5)
    publish(broker, *map(message, [first, third, third, second, first]))
    eventually(lambda: centre.counts()["received"] == 5)
    [stored] = central.raised_after(0)
    assert (stored.flows, stored.packets) == (2000, 9000)


def test_malformed_messages_are_set_aside(broker, join, tmp_path):
    broker.start()
    centre, central = join("centre")
    eventually(lambda: centre.counts()["connected"])
    faults = [
        {"samples": ()},
        {"source": "<b>nobody</b>"},
        {"raised_at": 1e30},
        {"score": float("nan")},
        {"flows": 10**30},
        {"id": "../a"},
        {"evidence": "x" * 100_000},
    ]
    malformed = [
        ("elmwatch.incident.edge", b"\xff not JSON"),
        ("elmwatch.health.edge", b'{"kind": "health", "health": 3}'),
        ("elmwatch.incident.a/b", message(make_incident())[1]),
        message(make_incident(), version=2),
        *(message(replace(make_incident(), **fault)) for fault in faults),
    ]
    publish(broker, *malformed, message(make_incident(id="good")))
    eventually(
        lambda: centre.counts()["received"] and centre.counts()["malformed"] == len(malformed)
    )
    assert [row.id for row in central.raised_after(0)] == ["good@edge"]
    kept = tmp_path / "malformed" / "ELMWATCH_INCIDENTS-1.txt"
    assert kept.read_bytes().endswith(b"\xff not JSON")


def test_a_sensor_that_stops_shows_as_silent(broker, join):
    broker.start()
    centre, _ = join("centre")
    stopping, _ = join("stopping")
    join("steady")

    def silence():
        return {sensor.name: sensor.silent for sensor in centre.sensors()}

    eventually(lambda: silence() == {"steady": False, "stopping": False})
    assert centre.sensors()[0].health == {"ready": True}
    stopping.close()
    eventually(lambda: silence() == {"steady": False, "stopping": True})


def test_heartbeats_neither_pile_up_nor_displace_incidents_while_the_centre_is_away(broker, join):
    async def heartbeats():
        async with await nats.connect(broker.url) as client:
            return (await client.jetstream().stream_info("ELMWATCH_HEALTH")).state

    broker.start()
    (centre, _), (sensor, store) = join("centre"), join("edge", heartbeat_seconds=0.05)
    eventually(centre.sensors)
    centre.close()
    store.record([make_incident(id="a")], "sensor", "edge")
    eventually(lambda: sensor.counts()["published"])
    sent = asyncio.run(heartbeats()).last_seq
    eventually(lambda: asyncio.run(heartbeats()).last_seq > sent + 5)
    sensor.close()
    assert asyncio.run(heartbeats()).messages == 1
    _, central = join("centre")
    eventually(lambda: central.get("a@edge"))


def test_incidents_wait_at_the_sensor_while_the_queue_is_full(broker, join, monkeypatch):
    _, limits = STREAMS["ELMWATCH_INCIDENTS"]
    monkeypatch.setitem(limits, "max_bytes", 10_000)
    broker.start()
    sensor, store = join("edge")
    store.record([make_incident() for _ in range(20)], "sensor", "edge")
    eventually(lambda: "maximum bytes" in str(sensor.problems()))
    _, central = join("centre")
    eventually(lambda: len(central.raised_after(0)) == 20)


def test_members_outlast_a_broker_that_starts_late_and_loses_its_disk(broker, join, tmp_path):
    (_, central), (sensor, store) = join("centre"), join("edge", heartbeat_seconds=3600)
    store.record([make_incident(id="early")], "sensor", "edge")
    eventually(lambda: "Check nats_url" in str(sensor.problems()))
    assert sensor.counts() == {"connected": 0, "published": 0, "backlog": 1}
    broker.start()
    eventually(lambda: central.get("early@edge"))
    broker.kill()
    shutil.rmtree(tmp_path / "broker")
    store.record([make_incident(id="late")], "sensor", "edge")
    broker.start()
    eventually(lambda: central.get("late@edge") and not sensor.problems())


def test_credentials_are_the_clients_options_and_stay_out_of_the_log(broker, join, caplog):
    broker.start()
    wrong, _ = join("wrong", nats_url=broker.url.replace("hunter2", "hunter3"))
    assert "Authorization Violation" in eventually(wrong.problems)[0]
    plain_url = broker.url.replace("hunter2@", "")
    right, _ = join("right", nats_url=plain_url, nats_options={"token": "hunter2"})
    eventually(lambda: right.counts()["connected"])
    assert "hunter" not in caplog.text


def test_the_brokers_permissions_can_hold_a_sensor_to_its_name(broker, join, tmp_path):
    allowed = ["elmwatch.*.edge", "$JS.API.STREAM.INFO.*"]
    limits = {"publish": allowed, "subscribe": "_INBOX.>"}
    users = [
        {"user": "all", "password": "a"},
        {"user": "edge", "password": "e", "permissions": limits},
    ]
    (tmp_path / "nats.conf").write_text(json.dumps({"authorization": {"users": users}}))
    broker.start(access=["--config", tmp_path / "nats.conf"])
    _, central = join("centre", nats_url=broker.url.replace("hunter2", "all:a"))
    posing, _ = join("other", nats_url=broker.url.replace("hunter2", "edge:e"))
    _, store = join("edge", nats_url=broker.url.replace("hunter2", "edge:e"))
    store.record([make_incident(id="a")], "sensor", "edge")
    eventually(lambda: central.get("a@edge"))
    eventually(lambda: "elmwatch.health.other" in str(posing.problems()))
    assert [name for name, *_ in central.sensors()] == ["edge"]


def test_tls_checks_both_ends(broker, join, tmp_path):
    need_programs("openssl")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    broker.start("--tlsverify", "--tlscert", cert, "--tlskey", key, "--tlscacert", cert)
    untrusting, _ = join("untrusting")
    assert "CERTIFICATE_VERIFY_FAILED" in eventually(untrusting.problems)[0]
    trusted, _ = join("trusted", nats_ca_file=cert, nats_cert_file=cert, nats_key_file=key)
    eventually(lambda: trusted.counts()["connected"])


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("centre", {"nats_url": None}, "needs a broker"),
        ("two words", {}, "cannot name a sensor"),
        ("edge", {"nats_options": {"pasword": "x"}}, "pasword"),
        ("edge", {"nats_ca_file": "absent.pem"}, "TLS files"),
    ],
)
def test_a_bad_setting_stops_the_start(join, name, settings, cause):
    with pytest.raises(InputError, match=cause):
        join(name, **settings)


def test_a_missing_extra_is_named(join, monkeypatch):
    monkeypatch.setitem(sys.modules, "nats", None)
    with pytest.raises(InputError, match=r"pip install .*\[fleet\]"):
        join("edge")


def test_one_machine_does_not_import_nats():
    script = "import sys, elmwatch_service.fleet; sys.exit('nats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
