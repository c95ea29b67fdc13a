"""A manifest: a table with a row for each labelled capture."""

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path
from typing import Any

import numpy as np

from elmwatch.addresses import address_halves
from elmwatch.errors import InputError
from elmwatch.model.node import BENIGN
from elmwatch.tables.reading import open_table

ANYONE = "*"


@dataclass(frozen=True)
class Labelling:
    label: str
    attackers: tuple[str, ...] = ()  # addresses, networks or ANYONE
    victims: tuple[str, ...] = ()
    background_is_benign: bool = False  # else nothing is known of the other flows beside an attack

    def sides(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which views are of the attack, and which are known to be innocent."""
        if self.label == BENIGN:
            return np.zeros(len(views), bool), np.ones(len(views), bool)
        attack = among(views, "client", self.attackers) & among(views, "server", self.victims)
        replies = among(views, "client", self.victims) & among(views, "server", self.attackers)
        return attack, ~attack & (replies | self.background_is_benign)


@dataclass(frozen=True, kw_only=True)
class Capture(Labelling):
    path: Path
    source: str  # who recorded it; captures from one source are near copies
    also_right: str = ""  # a second fair name for the attack
    counted: bool = True  # in scores; a doubtful label may still teach


def among(views: np.ndarray, end: str, networks: Iterable[str]) -> np.ndarray:
    """Whether each view's "client" or "server" is in one of the networks."""
    found = np.zeros(len(views), bool)
    high, low = views[f"{end}_high"], views[f"{end}_low"]
    for text in networks:
        network = ip_network("::/0" if text == ANYONE else text, strict=False)
        first, last = address_halves(str(network[0])), address_halves(str(network[-1]))
        found |= (first[0] <= high) & (high <= last[0]) & (first[1] <= low) & (low <= last[1])
    return found


def is_manifest(path: Path) -> bool:
    return Path(path).is_file() and {"file", "label"} <= set(open_table(path).columns)


def read_manifests(paths: Iterable[Path]) -> list[Capture]:
    captures = []
    for path in paths:
        rows = (row for frame in open_table(path).batches() for row in frame.iter_rows(named=True))
        for number, row in enumerate(rows, 1):
            try:
                captures.append(_capture(Path(path).parent, row))
            except ValueError as error:
                raise InputError(f"{path}, capture {number}: {error}") from None
    return captures


def _capture(folder: Path, row: dict[str, Any]) -> Capture:
    def cell(name: str) -> str:
        return "" if row.get(name) is None else str(row[name]).strip()

    path, label = folder / cell("file"), cell("label").lower()
    if not path.is_file():
        raise ValueError(f"there is no file {path}. Paths start at the manifest's folder.")
    attackers, victims = tuple(cell("attackers").split()), tuple(cell("victims").split())
    if label != BENIGN and not (label and attackers and victims):
        raise ValueError("give the label benign, or an attack with its attackers and victims.")
    for network in {*attackers, *victims} - {ANYONE}:
        ip_network(network, strict=False)
    return Capture(
        path=path,
        source=cell("source") or cell("file"),
        label=label,
        attackers=attackers,
        victims=victims,
        also_right=cell("also_right").lower(),
        counted=cell("counted").lower() not in ("false", "no", "0", "0.0"),
        background_is_benign=cell("background").lower() == BENIGN,
    )
