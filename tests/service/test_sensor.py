"""The sensor watches a network namespace of the test's own, and sees a few of its datagrams."""

import os
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.service.examples import save_udp_model, udp_capture
from tests.service.running import eventually, serving

DISCARD = 9


@pytest.fixture(autouse=True)
def inside(host):
    with host.inside(), socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("", DISCARD))
        yield


def watching(folder, model, *flags, interface="lo", **options):
    flags = "--model", model, "--interface", interface, "--filter", "udp", *flags
    return serving(folder, *flags, **options)


def send(flows, source="127.0.0.2", target="127.0.0.1", first_port=20000):
    for port in range(first_port, first_port + flows):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sender.bind((source, port))
            sender.sendto(b"hello", (target, DISCARD))


def flows_of(service, **filters):
    return [incident["flows"] for incident in service.incidents(**filters)]


def readiness(service):
    return service.client.get("/readyz").status_code


def altered(code):
    """The command, with some code run first."""
    return sys.executable, "-c", f"{code}\nfrom elmwatch_cli.main import main; main()"


@pytest.mark.parametrize("backend", ["ring", "scapy"])
def test_an_incident_comes_although_the_link_falls_silent(tmp_path, udp_model, backend):
    with watching(tmp_path, udp_model, "--capture", backend) as service:
        send(20)
        eventually(lambda: flows_of(service, origin="sensor") == [20])
        counts = service.get("/v1/status")["sensor"]["counts"]
        assert (counts["offered"], counts["processed"], counts["dropped"]) == (20, 20, 0)
        assert "elmwatch_packets_dropped_total 0.0" in service.client.get("/metrics").text
        libraries = Path(f"/proc/{service.process.pid}/maps").read_text()
        assert "polars" not in libraries
        assert "sklearn" not in libraries


def test_sigterm_judges_open_flows_with_an_event_stream_open(tmp_path, udp_model):
    eve = tmp_path / "eve.json"
    with (
        watching(tmp_path, udp_model, "--eve-file", eve) as service,
        service.client.stream("GET", "/v1/events"),
    ):
        send(100)
        service.process.terminate()
        assert service.process.wait(20) == 0
        assert service.output().endswith("Press Ctrl+C to stop.\n")
    assert len(eve.read_text().splitlines()) == 1
    with serving(tmp_path, "--model", udp_model) as service:
        assert flows_of(service) == [100]


def test_capture_goes_on_while_an_output_hangs(tmp_path, udp_model):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        webhook = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        with watching(tmp_path, udp_model, "--webhook-url", webhook) as service:
            send(20)
            deaf.settimeout(60)
            with deaf.accept()[0]:
                send(200, source="127.0.0.3")
                eventually(lambda: flows_of(service) == [200, 20])
                status = service.get("/v1/status")
    assert (status["ready"], status["outputs"][0]["behind"]) == (True, 2)
    assert status["sensor"]["counts"]["offered"] == status["sensor"]["counts"]["processed"] == 220


def test_packets_queued_while_the_sensor_is_held_up_keep_their_times(tmp_path, udp_model):
    with watching(tmp_path, udp_model) as service:
        service.process.send_signal(signal.SIGSTOP)
        sent_at = time.time()
        send(20)
        time.sleep(3)
        service.process.send_signal(signal.SIGCONT)
        [incident] = eventually(service.incidents)
        assert incident["raised_at"] < sent_at + 2.5


def test_a_reload_loses_no_packet_and_a_bad_file_changes_nothing(tmp_path, udp_model):
    model = Path(shutil.copy(udp_model, tmp_path))
    with watching(tmp_path, model) as service:
        for batch in range(5):
            send(10, first_port=20000 + 10 * batch)
            assert service.client.post("/v1/models/reload").status_code == 200
        model.write_bytes(b"no bundle")
        assert service.client.post("/v1/models/reload").status_code == 400
        save_udp_model(model, dialect="records")
        assert service.client.post("/v1/models/reload").status_code == 400
        send(10, first_port=30000)
        eventually(lambda: flows_of(service, attack_type="udp_flood") == [60])

        save_udp_model(model, "renamed")
        service.client.post("/v1/models/reload").raise_for_status()
        send(20, source="127.0.0.3")
        eventually(lambda: flows_of(service, attack_type="renamed") == [20])


def test_a_vanished_interface_makes_it_unready_until_it_returns(tmp_path, udp_model, host):
    cable = "link add tap type veth peer name wire", "address add 10.9.0.1/24 dev wire"
    host.ip(*cable, "link set tap up", "link set wire up")
    with watching(tmp_path, udp_model, interface="tap") as service:
        eventually(lambda: readiness(service) == 200)
        host.ip("link delete tap")
        eventually(lambda: readiness(service) == 503)
        assert "tap is down or gone" in service.get("/v1/status")["problems"][0]
        assert service.client.get("/healthz").status_code == 200
        host.ip(*cable, "link set tap up", "link set wire up")
        eventually(lambda: readiness(service) == 200)
        send(20, source="10.9.0.1", target="255.255.255.255")
        eventually(lambda: flows_of(service) == [20])


@pytest.mark.parametrize("hours", [-1, 1])
def test_detection_goes_on_after_the_clock_jumps(tmp_path, udp_model, hours):
    # The machine's clock is not ours to set. The process's is off by an hour until a file appears,
    # and right from then on, as when NTP first sets it.
    mark = tmp_path / "clock-is-set"
    clock = f"""
import os, time
true = time.time_ns
time.time_ns = lambda: true() - (0 if os.path.exists({str(mark)!r}) else {hours} * 3600 * 10**9)"""
    with watching(tmp_path, udp_model, command=altered(clock)) as service:
        send(20)
        eventually(lambda: service.get("/v1/status")["sensor"]["counts"]["processed"] == 20)
        mark.touch()
        eventually(lambda: "The clock jumped" in service.output())
        send(30, source="127.0.0.3")
        eventually(lambda: sorted(flows_of(service)) == [20, 30])


def test_a_crash_in_the_sensor_shows_in_both_health_routes(tmp_path, udp_model):
    fault = "from elmwatch.pipeline import PacketDetector; PacketDetector.tick = None"
    with watching(tmp_path, udp_model, command=altered(fault)) as service:
        eventually(lambda: readiness(service) == 503)
        assert service.client.get("/healthz").status_code == 503
        assert "The sensor has stopped" in service.get("/v1/status")["problems"][0]


def test_incidents_wait_out_a_full_disk(small_disk, udp_model):
    with watching(small_disk, udp_model) as service:
        send(20)
        eventually(lambda: flows_of(service) == [20])
        disk = os.statvfs(small_disk)
        (small_disk / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize))
        send(30, source="127.0.0.3")
        eventually(lambda: readiness(service) == 503)
        assert "disk has room" in service.get("/v1/status")["problems"][0]
        assert flows_of(service) == [20]
        assert service.client.post("/v1/mutes", json={"attack_type": "bot"}).status_code == 503
        assert service.client.post("/v1/captures", content=udp_capture()).status_code == 503
        (small_disk / "filler").unlink()
        eventually(lambda: flows_of(service) == [30, 20] and readiness(service) == 200)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--interface", "absent"], "no interface"),
        (["--interface", "lo", "--filter", "("], "filter"),
    ],
)
def test_a_sensor_that_cannot_start_says_why(tmp_path, udp_model, run, flags, cause):
    result = run("serve", "--port", 0, "--data-dir", tmp_path, "--model", udp_model, *flags)
    assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (2, 1, True)
