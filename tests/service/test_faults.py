import socket
import subprocess
from contextlib import ExitStack, closing

import pytest

from elmwatch_service.store import Store
from tests.service.examples import make_incident, udp_capture
from tests.service.running import eventually, serving


@pytest.fixture
def refusal(run, udp_model):
    """The one line with which the service refuses to start."""

    def refusal(folder, port=0):
        result = run("serve", "--port", port, "--data-dir", folder, "--model", udp_model)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
        return result.stderr

    return refusal


def filled_store(folder):
    with closing(Store(folder / "incidents.db")) as store:
        store.record([make_incident() for _ in range(200)], "sensor", "edge")
    return folder / "incidents.db"


def test_what_a_client_was_told_survives_kill_9(tmp_path, udp_model):
    with serving(tmp_path, "--model", udp_model) as service:
        [incident] = service.client.post("/v1/captures", content=udp_capture()).json()["incidents"]
        told = service.client.put(f"/v1/incidents/{incident['id']}/acknowledgement").json()
        service.process.kill()
    (tmp_path / "uploads" / "half-written").touch()
    with serving(tmp_path, "--model", udp_model) as service:
        assert service.incidents(status="acknowledged") == [told]
        assert not (tmp_path / "uploads" / "half-written").exists()


def test_sigterm_does_not_wait_for_stalled_requests(tmp_path, udp_model):
    with serving(tmp_path, "--model", udp_model) as service, ExitStack() as stack:
        for path in ("/v1/predict", "/v1/captures"):
            client = stack.enter_context(
                socket.create_connection(("127.0.0.1", service.client.base_url.port))
            )
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
            client.sendall(head.encode() + b"a,b\n" * 300_000)
        eventually(lambda: list(tmp_path.glob("uploads/*/capture")))
        service.process.terminate()
        assert service.process.wait(20) == 0
        assert "Traceback" not in service.output()
    assert list(tmp_path.glob("uploads/*")) == []


def test_a_second_service_is_refused_the_folder_and_the_port(
    service, service_folder, tmp_path, refusal
):
    assert "Another elmwatch is using" in refusal(service_folder)
    assert "Choose another --host or --port" in refusal(tmp_path, service.client.base_url.port)
    assert service.client.get("/readyz").status_code == 200


def test_a_read_only_folder_is_refused(small_disk, refusal):
    filled_store(small_disk)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "Read-only file system" in refusal(small_disk)


def test_a_store_damaged_at_its_start_is_refused_and_left_alone(tmp_path, refusal):
    store = filled_store(tmp_path)
    damaged = b"\xff" * 100 + store.read_bytes()[100:]
    store.write_bytes(damaged)
    assert "is damaged. Move it away" in refusal(tmp_path)
    assert store.read_bytes() == damaged


def test_damage_found_later_makes_it_unready(tmp_path, udp_model):
    store = filled_store(tmp_path)
    with store.open("r+b") as file:
        file.seek(store.stat().st_size // 2)
        file.write(b"\xff" * 20_000)
    with serving(tmp_path, "--model", udp_model) as service:
        answer = service.client.get("/v1/incidents?limit=1000")
        assert (answer.status_code, "is damaged" in answer.json()["detail"]) == (503, True)
        assert service.client.get("/readyz").status_code == 503
        assert "elmwatch_ready 0.0" in service.client.get("/metrics").text
