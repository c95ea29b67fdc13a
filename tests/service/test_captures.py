import gzip
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.service.examples import udp_capture
from tests.service.running import eventually, serving


def upload(service, body, **options):
    return service.client.post("/v1/captures", content=body, **options)


def workers_of(service):
    task = Path(f"/proc/{service.process.pid}/task/{service.process.pid}/children")
    if not task.exists():
        pytest.skip("needs Linux's /proc")
    return [int(pid) for pid in task.read_text().split()]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", [None, "application/x-www-form-urlencoded", "application/json"])
def test_each_upload_is_judged_afresh_and_stored(service, service_folder, pack, kind):
    headers = {"Content-Type": kind} if kind else {}
    report = upload(service, pack(udp_capture(30)), headers=headers).json()
    [incident] = report["incidents"]
    assert (incident["attack_type"], incident["flows"]) == ("udp_flood", 30)
    assert (report["model"], report["packets"]["processed"]) == ("udp", 30)
    assert service.incidents(origin="upload")[0] == incident
    assert list((service_folder / "uploads").iterdir()) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not a capture"),
        (b"\x1f\x8b broken", "not a capture"),
        (udp_capture()[:24] + b"\xff" * 100, "impossible length"),
        (gzip.compress(gzip.compress(udp_capture())), "gzipped twice"),
    ],
    ids=["empty", "text", "bad gzip", "absurd length", "gzip in gzip"],
)
def test_what_is_no_capture_gets_its_cause(service, body, cause):
    answer = upload(service, body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (400, True)


def test_a_form_is_told_how_to_send_the_file(service):
    answer = service.client.post("/v1/captures", files={"file": udp_capture()})
    assert (answer.status_code, "--data-binary" in answer.json()["detail"]) == (400, True)


def test_a_cut_off_capture_is_read_with_a_warning(service):
    report = upload(service, udp_capture(30)[:-5]).json()
    assert report["packets"]["processed"] == 29
    assert "cut off" in report["warnings"][0]


@pytest.mark.parametrize("path", ["/v1/captures", "/v1/predict"])
def test_too_great_a_length_is_refused_before_the_body_is_sent(service, path):
    with socket.create_connection(("127.0.0.1", service.client.base_url.port), 30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**12}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_undeclared_length_is_refused_at_the_limit(service):
    assert upload(service, iter([bytes(1 << 20)] * 4)).status_code == 413


def test_a_gzip_bomb_is_refused(service):
    bomb = gzip.compress(udp_capture()) + gzip.compress(udp_capture(20_000)[24:]) * 30
    answer = upload(service, bomb)
    assert (answer.status_code, "Unpacked" in answer.json()["detail"]) == (413, True)


def test_a_stuck_worker_holds_up_nothing_and_a_dead_one_is_replaced(service, service_folder):
    upload(service, udp_capture())
    [worker] = workers_of(service)
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(upload, service, udp_capture())
        try:
            eventually(lambda: list(service_folder.glob("uploads/*/udp.elm")))
            assert upload(service, udp_capture()).status_code == 200
        finally:
            os.kill(worker, signal.SIGKILL)
        assert stuck.result().status_code == 503
    assert upload(service, udp_capture()).status_code == 200


def test_a_worker_that_overruns_is_ended(tmp_path, udp_model):
    with serving(tmp_path, "--model", udp_model, "--set", "max_capture_seconds=0.1") as service:
        answer = upload(service, udp_capture())
        assert (answer.status_code, "within 0.1 s" in answer.json()["detail"]) == (413, True)
        eventually(lambda: not workers_of(service))
