"""The tools that we are timed against, each set up to do the nearest job as fast as it can."""

import tempfile
from pathlib import Path

from benchmarks.timing import PYTHON, Timing, time_process

# Memory is ample, so that Suricata tracks every flow and never enters its emergency mode.
SURICATA_SETTINGS = """%YAML 1.1
---
max-pending-packets: 4096
flow: {memcap: 4gb, hash-size: 1048576}
stream: {memcap: 4gb, checksum-validation: no, reassembly: {memcap: 4gb, depth: 1mb}}
stats: {enabled: no}
outputs:
  - eve-log: {enabled: yes, filetype: regular, filename: eve.json, types: [flow]}
"""
_NFSTREAM = """
import sys, nfstream
for _ in nfstream.NFStreamer(sys.argv[1], statistical_analysis=True, n_dissections=0):
    pass
"""


def time_suricata(capture: Path, runs: int) -> tuple[str, Timing]:
    """Detection off and the flow log on, in the faster of its run modes; and that mode's name."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "suricata.yaml")
        settings.write_text(SURICATA_SETTINGS)
        command = ["suricata", "-c", settings, "-l", folder, "-k", "none", "--disable-detection"]
        timings = {
            mode: time_process(*command, "--runmode", mode, "-r", capture, runs=runs)
            for mode in ("single", "autofp")
        }
    return min(timings.items(), key=lambda item: item[1].wall)


def time_nfstream(capture: Path, runs: int) -> Timing:
    """Statistics on and dissection off. Its flows are made but not written."""
    return time_process(*PYTHON, "-c", _NFSTREAM, capture, runs=runs)
