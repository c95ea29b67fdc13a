"""Input past each stated limit is refused by a process that is short of memory and time."""

import gzip
import resource
import sys

import pytest

from elmwatch_service.demo import CAPTURE
from tests.capture.made import pcap, section

MEMORY, CPU_SECONDS = 2 << 30, 60


def bomb(start, filling):
    """Unpacks to 8 GiB."""
    return gzip.compress(start) + gzip.compress(filling * (1 << 24)) * 512


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


CASES = {
    "a bomb that is no capture": ("flows", lambda: bomb(b"", b"\0"), "not a capture"),
    "a frame of 4 GiB": ("detect", lambda: bomb(pcap([]), b"\xff"), "impossible length"),
    "a block of 4 GiB": ("detect", lambda: bomb(section(), b"\xfc"), "impossible length"),
    "an endless cell": ("predict", lambda: bomb(b"", b"x"), "field limit"),
    "an endless JSON document": ("predict", lambda: bomb(b'[{"ts": 1},', b"\n"), "64 MiB"),
    "5,000 columns": ("predict", lambda: b",".join(b"c%d" % n for n in range(5000)), "4,096"),
    "a bundle that claims 8 EiB": ("models", lambda: b"\xff" * 7 + b"\x7f{}", "bundle"),
}


@pytest.fixture(scope="module", autouse=True)
def compiled(run):
    """So that compiling is not charged to a case."""
    run("detect", CAPTURE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("case", CASES)
def test_it_gets_its_cause(run, tmp_path, case):
    command, content, cause = CASES[case]
    (tmp_path / "input").write_bytes(content())
    result = run(command, tmp_path / "input", preexec_fn=capped)
    assert result.returncode == 2
    assert cause in result.stderr.splitlines()[-1]
