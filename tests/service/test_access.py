import ssl
import subprocess

import httpx
import pytest

from tests.needs import need_programs
from tests.service.running import serving

MUTE = {"attack_type": "never_raised"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.test", "Origin": "http://rebound.test", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.test"},
    ],
)
def test_another_sites_page_can_neither_read_nor_change(service, headers):
    for path in ("/v1/incidents", "/v1/events", "/metrics"):
        assert service.client.get(path, headers=headers).status_code == 403
    for path in ("/v1/mutes", "/v1/predict", "/v1/captures"):
        answer = service.client.post(path, headers=headers, json=MUTE)
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers
    assert service.client.get("/healthz", headers=headers).status_code == 200


def test_its_own_pages_and_links_to_the_console_are_let_in(service):
    own = {"Origin": service.url, "Sec-Fetch-Site": "same-origin"}
    assert service.client.get("/v1/incidents", headers=own).status_code == 200
    console = service.client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert "frame-ancestors 'none'" in console.headers["content-security-policy"]


def test_off_loopback_only_health_and_the_sign_in_are_open(tmp_path, udp_model, host):
    flags = "--host", "0.0.0.0", "--model", udp_model
    with host.inside(), serving(tmp_path, *flags) as service:
        token = (tmp_path / "token").read_text().strip()
        assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
        assert token not in service.output()
        signed = {"Authorization": f"Bearer {token}", "Host": "sensor.example.test"}
        paths = service.client.get("/openapi.json", headers=signed).json()["paths"]
        routes = [(method, path) for path in paths for method in paths[path]]
        routes += [("get", path) for path in ("/", "/console/main.js", "/docs", "/openapi.json")]
        for headers in ({}, {"Authorization": f"Bearer {token[:-1]}"}):
            answers = [service.client.request(*route, headers=headers) for route in routes]
            opened = {answer.url.path for answer in answers if answer.status_code != 401}
            assert opened == {"/healthz", "/readyz", "/", "/console/main.js"}
        assert service.client.get("/console/%2e%2e/settings.py").status_code == 404
    with host.inside(), serving(tmp_path, *flags) as service:
        assert service.client.get("/v1/incidents", headers=signed).status_code == 200


def test_tls_with_a_token_of_ones_own(tmp_path, udp_model, run):
    need_programs("openssl")
    certificate, key, token = tmp_path / "certificate.pem", tmp_path / "key.pem", "t" * 20
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    flags = "--model", udp_model, "--set", f"token={token}", "--ssl-certfile", certificate

    keyless = run("serve", "--port", 0, "--data-dir", tmp_path, *flags)
    assert (keyless.returncode, "matching pair" in keyless.stderr) == (2, True)
    with (
        serving(tmp_path, *flags, "--ssl-keyfile", key) as service,
        httpx.Client(
            verify=ssl.create_default_context(cafile=certificate), trust_env=False
        ) as client,
    ):
        url = f"{service.url}/v1/status"
        assert url.startswith("https://")
        assert client.get(url).status_code == 401
        assert client.get(url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
