"""Three sensors, a centre and a broker as real processes, killed in turn."""

import json
from contextlib import ExitStack

from tests.service.examples import save_udp_model, udp_capture
from tests.service.running import eventually, serving

SENSORS = ("east", "north", "west")


def test_every_incident_reaches_the_centre_exactly_once(broker, tmp_path):
    model = save_udp_model(tmp_path / "udp.elm")
    eve = tmp_path / "eve.json"
    members, raised = {}, []

    def start(name):
        flags = ["--set", f"nats_url={broker.url}", "--set", f"sensor_name={name}"]
        flags += ["--set", "heartbeat_seconds=0.5", "--model", model]
        if name == "centre":
            flags += ["--set", "fleet_role=centre", "--eve-file", eve]
        members[name] = stack.enter_context(serving(tmp_path / name, *flags))

    def kill(name):
        members[name].process.kill()
        members[name].process.wait()

    def detect(*names):
        for name in names:
            answer = members[name].client.post("/v1/captures", content=udp_capture())
            [incident] = answer.raise_for_status().json()["incidents"]
            raised.append(f"{incident['id']}@{name}")

    def at_centre():
        return sorted(incident["id"] for incident in members["centre"].incidents())

    def silent():
        sensors = members["centre"].get("/v1/sensors")["sensors"]
        return {sensor["name"]: sensor["silent"] for sensor in sensors}

    with ExitStack() as stack:
        broker.start()
        for name in (*SENSORS, "centre"):
            start(name)
        detect(*SENSORS)

        broker.kill()
        detect(*SENSORS)
        broker.start()
        eventually(lambda: at_centre() == sorted(raised))

        kill("centre")
        detect(*SENSORS)
        start("centre")

        broker.kill()  # so that the sensor dies with an incident that it has not sent
        detect("east")
        kill("east")
        broker.start()
        eventually(lambda: silent() == {"east": True, "north": False, "west": False})
        assert raised[-1] not in at_centre()
        start("east")
        eventually(lambda: at_centre() == sorted(raised) and not silent()["east"])

    alerts = [json.loads(line) for line in eve.read_text().splitlines()]
    assert {(alert["elmwatch"]["id"], alert["host"]) for alert in alerts} == {
        (id, id.partition("@")[2]) for id in raised
    }
