"""Runs `elmwatch serve` as a real process."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

ELMWATCH = (sys.executable, "-m", "elmwatch_cli")


@dataclass
class Running:
    process: subprocess.Popen
    url: str
    client: httpx.Client
    log: Path

    def get(self, path, **params):
        return self.client.get(path, params=params).raise_for_status().json()

    def incidents(self, **params):
        return self.get("/v1/incidents", **params)["incidents"]

    def output(self):
        return self.log.read_text()

    def memory(self, field):
        """In bytes, on Linux. VmRSS is what is resident now, and VmHWM its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) << 10


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextmanager
def serving(data_dir, *flags, command=ELMWATCH, **options):
    """Starts the service on a free port. `options` go to Popen."""
    arguments = map(str, [*command, "serve", "--port", 0, "--data-dir", data_dir, *flags])
    with (
        tempfile.NamedTemporaryFile() as file,
        subprocess.Popen(list(arguments), stdout=file, stderr=file, **options) as process,
    ):
        log = Path(file.name)

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"Console +(\S+)/\n", log.read_text())

        try:
            url = eventually(announced, 600)[1]
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield Running(process, url, client, log)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
