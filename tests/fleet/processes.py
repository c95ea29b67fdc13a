"""Processes on loopback that a test can kill and start again at the same address."""

import socket
import subprocess

from tests.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Process:
    def __init__(self, command, port, env=None):
        self.command, self.port, self.env = list(map(str, command)), port, env
        self._process = None

    def start(self):
        self._process = subprocess.Popen(self.command, env=self.env)
        return self

    def wait_until_listening(self):
        eventually(self._listens, seconds=300)

    def _listens(self):
        assert self._process.poll() is None, f"{self.command} has exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
