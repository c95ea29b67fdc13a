import json
import logging
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from elmwatch.errors import InputError
from elmwatch_service.outputs import Outputs
from elmwatch_service.settings import Settings
from tests.service.examples import make_incident
from tests.service.running import eventually


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.attempts.append(self.headers["Idempotency-Key"])
        self.server.answering.wait()
        status = self.server.statuses.pop(0) if self.server.statuses else self.server.status
        if status == 200:
            self.server.taken.append(alert["elmwatch"]["id"])
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.attempts, server.taken, server.statuses, server.status = [], [], [], 200
        server.answering = threading.Event()
        server.answering.set()
        server.url = f"http://user:hunter2@127.0.0.1:{server.server_port}/hunter2?key=hunter2"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def eve(tmp_path):
    return tmp_path / "logs" / "eve.json"


def raise_incidents(store, *ids, origin="sensor", **changes):
    store.record([make_incident(id=id, **changes) for id in ids], origin, "edge")


def ids_in(path):
    return [json.loads(line)["elmwatch"]["id"] for line in path.read_text().splitlines()]


def test_a_growing_incident_gives_one_alert_and_stopping_sends_the_last(store, eve):
    with Outputs(Settings(eve_file=eve, interface="eth7"), store) as outputs:
        raise_incidents(store, "a")
        eventually(lambda: ids_in(eve))
        raise_incidents(store, "a", flows=5000)
        store.acknowledge("a", True)
        raise_incidents(store, "b", origin="upload")
    live, uploaded = map(json.loads, eve.read_text().splitlines())
    assert (live["host"], live["in_iface"], live["elmwatch"]["origin"]) == (
        "edge",
        "eth7",
        "sensor",
    )
    assert "in_iface" not in uploaded
    assert outputs.counts() == {"eve": {"sent": 2, "failed": 0, "refused": 0, "backlog": 0}}
    assert not eve.stat().st_mode & 0o007


def test_history_and_muted_and_demo_incidents_go_nowhere(store, eve):
    raise_incidents(store, "before the output was configured")
    store.add_mute(attack_type="bot")
    with Outputs(Settings(eve_file=eve), store):
        raise_incidents(store, "muted", attack_type="bot")
        raise_incidents(store, "demo", origin="demo")
        raise_incidents(store, "real")
    assert ids_in(eve) == ["real"]


def test_a_rotated_file_is_made_again(store, eve):
    with Outputs(Settings(eve_file=eve), store):
        raise_incidents(store, "a")
        eventually(lambda: ids_in(eve))
        rotated = eve.rename(eve.with_suffix(".1"))
        raise_incidents(store, "b")
    assert (ids_in(rotated), ids_in(eve)) == (["a"], ["b"])


def test_a_write_cut_short_leaves_no_half_line(eve):
    script = f"""
import pathlib, resource
from elmwatch_service.outputs.eve_file import EveFile
file = EveFile(pathlib.Path({str(eve)!r}))
resource.setrlimit(resource.RLIMIT_FSIZE, (30, 30))
file.send({{"fits": 1}})
file.send({{"does not": 40 * "x"}})"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "no room left" in done.stderr
    assert eve.read_text() == '{"fits":1}\n'


def test_an_incident_that_cannot_be_written_holds_up_no_other(store, eve):
    with Outputs(Settings(eve_file=eve), store) as outputs:
        raise_incidents(store, "year 33658", origin="posted", last_seen=1e12)
        raise_incidents(store, "next")
    assert ids_in(eve) == ["next"]
    assert outputs.counts()["eve"]["refused"] == 1


def test_the_webhook_retries_in_order_and_keeps_its_secret(store, hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.statuses = [503, 401, 200, 422]
    with Outputs(Settings(webhook_url=hook.url), store) as outputs:
        raise_incidents(store, "a", "refused", "b")
        eventually(lambda: len(hook.taken) == 2)
    assert hook.taken == ["a", "b"]
    assert (len(set(hook.attempts[:3])), len(set(hook.attempts))) == (1, 3)
    assert outputs.counts()["webhook"] == {"sent": 2, "failed": 2, "refused": 1, "backlog": 0}
    assert "status 503" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_hung_webhook_holds_up_no_other_output(store, hook, eve):
    hook.answering.clear()
    ids = [str(number) for number in range(150)]
    with Outputs(Settings(webhook_url=hook.url, eve_file=eve), store) as outputs:
        raise_incidents(store, *ids)
        eventually(lambda: outputs.counts()["eve"]["backlog"] == 0)
        assert ids_in(eve) == ids
        assert outputs.counts()["webhook"]["backlog"] == 150
        hook.answering.set()
        eventually(lambda: len(set(hook.taken)) == 150)


def test_a_dead_output_catches_up_after_a_restart(store, hook, eve):
    settings = Settings(webhook_url=hook.url, eve_file=eve)
    with Outputs(settings, store) as outputs:
        raise_incidents(store, "a")
        eventually(lambda: hook.taken)
        hook.status = 500
        raise_incidents(store, "b")
        assert eventually(outputs.problems) == ["webhook: the receiver answered with status 500"]
    hook.status = 200
    with Outputs(settings, store):
        raise_incidents(store, "c")
        eventually(lambda: "c" in hook.taken)
    assert hook.taken == ids_in(eve) == ["a", "b", "c"]


def test_syslog_over_udp_follows_rfc_5424(store):
    with socket.socket(type=socket.SOCK_DGRAM) as collector:
        collector.bind(("127.0.0.1", 0))
        collector.settimeout(60)
        with Outputs(Settings(syslog=f"udp://127.0.0.1:{collector.getsockname()[1]}"), store):
            raise_incidents(store, "a", attack_type="ssh_bruteforce")
            message = collector.recv(8192).decode()
    parts = re.fullmatch(r"<170>1 \S+\+00:00 \S+ elmwatch - - - (\{.*\})", message)
    assert json.loads(parts[1])["elmwatch"]["id"] == "a"


def test_syslog_reaches_the_local_daemon(store, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind(str(tmp_path / "log"))
        daemon.settimeout(60)
        with Outputs(Settings(syslog=f"unix://{tmp_path}/log"), store):
            raise_incidents(store, "a")
            assert daemon.recv(8192).startswith(b'<173>elmwatch: {"timestamp"')


def test_syslog_over_tcp_waits_for_the_collector_and_text_stays_on_its_line(store):
    with socket.socket() as collector:
        collector.bind(("127.0.0.1", 0))
        collector.settimeout(60)
        settings = Settings(syslog=f"tcp://127.0.0.1:{collector.getsockname()[1]}")
        with Outputs(settings, store) as outputs:
            raise_incidents(store, "a", evidence="one\n<0>two")
            eventually(outputs.problems)
            collector.listen()
            with collector.accept()[0] as connection, connection.makefile() as lines:
                [line] = lines
            eventually(lambda: not outputs.problems())
    assert json.loads(line[line.index("{") :])["elmwatch"]["evidence"] == "one\n<0>two"


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [
        ("syslog", "collector:514", "udp://HOST:PORT"),
        ("syslog", "udp://collector:port", "udp://HOST:PORT"),
        ("webhook_url", "hooks.example/hunter2", "https://HOST/PATH"),
        ("eve_file", ".", "Set eve_file"),
    ],
)
def test_a_bad_setting_stops_the_start(store, setting, value, remedy):
    with pytest.raises(InputError, match=remedy) as refusal:
        Outputs(Settings(**{setting: value}), store)
    assert "hunter2" not in str(refusal.value)
