"""What the model cards of the shipped `live` and `records` bundles say."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from elmwatch.pipeline import LIVE
from elmwatch_trainer.captures.manifest import Capture

_DETECTS = (
    "It detects port scans and sweeps; SYN, UDP and HTTP floods; slow HTTP attacks; SSH and FTP "
    "password guessing on any port; and automated web attacks, such as path scans, login guessing "
    "and injection tools."
)
_FROM_PACKETS = "It judges early views of flows, with their hosts' recent activity."
_FROM_RECORDS = (
    "It judges finished flows from any exporter, with their hosts' recent activity. A flow log "
    "says less than packets do, so prefer `live` where you have them."
)
_LIMITS = [
    "Anything that shows only in payloads: a single exploit, an injection made by hand, malware.",
    "Attackers who pace or pad their traffic to look ordinary, or who spread it over so many "
    "hosts that each does no more than a visitor would.",
    "Command-and-control beacons. In headers they look like health checks.",
    "Telling a load test or a vulnerability scan that you ordered from an attack.",
]
_CREDIT = (
    "It was trained on public captures, which `live-captures.csv` lists with their origins, on "
    "recordings of the project's lab, and on simulated traffic. The public captures are "
    "third-party copies, not compared with their publishers' own. All labels are model-labelled."
)
_METHOD = (
    "The counted public captures, in four folds by source. Selection, tuning and thresholds are "
    "done inside each fold, and lab and simulated traffic join every fold's training. The forest "
    "has 100 trees and the same inputs, and its verdicts are grouped by the same rules. The inputs "
    "and the simulation were designed with some of these sources in view, which flatters both."
)


def facts(dialect: str, scores: str) -> dict[str, Any]:
    return {
        "about": f"{_FROM_PACKETS if dialect == LIVE else _FROM_RECORDS} {_DETECTS}",
        "limits": _LIMITS,
        "credit": _CREDIT,
        "sections": {"Scores on networks it has not seen": f"{_METHOD}\n\n{scores}"},
    }


def list_origins(manifest: Path, captures: Sequence[Capture], folder: Path) -> None:
    """Where on GitHub each public capture that was trained on is to be found."""
    files = [each.path.relative_to(manifest.parent).as_posix() for each in captures]
    rows = pl.read_csv(manifest, infer_schema=False).filter(pl.col("file").is_in(files))
    wanted = "^(file|source|label|counted|repo|commit|path)$"
    rows.select(pl.col(wanted)).write_csv(folder / "live-captures.csv")
