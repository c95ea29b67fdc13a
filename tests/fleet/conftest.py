import socket
import subprocess

import pytest

from tests.needs import need_programs
from tests.service.running import eventually


class Broker:
    """A nats-server on loopback that can be killed and started again at the same address."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.url = f"nats://hunter2@127.0.0.1:{self.port}"
        self._command = ["nats-server", "--jetstream", "--store_dir", folder]
        self._command += ["--addr", "127.0.0.1", "--port", str(self.port)]
        self._process = None

    def start(self, *options, access=("--auth", "hunter2")):
        self._process = subprocess.Popen([*self._command, *access, *options])
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()


@pytest.fixture
def broker(tmp_path):
    need_programs("nats-server")
    broker = Broker(tmp_path / "broker")
    yield broker
    broker.kill()
