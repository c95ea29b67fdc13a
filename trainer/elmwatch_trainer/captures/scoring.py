"""Scores on labelled captures, as an operator would count them: in incidents, not in rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from statistics import median

import numpy as np

from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN
from elmwatch.pipeline import LIVE, PacketDetector
from elmwatch.view import SECOND
from elmwatch_trainer.captures.examples import read_packets, traffic_of
from elmwatch_trainer.captures.manifest import ANYONE, Capture
from elmwatch_trainer.captures.variations import Traffic
from elmwatch_trainer.jobs import run_jobs

# What CICIDS2017's classes are called here, by how their names begin.
_OUR_NAMES = {
    "portscan": "port_scan",
    "infiltration - portscan": "port_scan",
    "dos slow": "slow_http",
    "dos ": "http_flood",
    "ddos": "http_flood",
    "ssh-": "ssh_bruteforce",
    "ftp-": "ftp_bruteforce",
    "web attack": "web_attack",
    "bot": "bot",
}


@dataclass(frozen=True)
class Outcome:
    capture: Capture
    true: tuple[Incident, ...]  # those that blame the attackers, the largest first
    false: tuple[Incident, ...]  # those that blame anyone known to be innocent
    delay: float | None  # seconds from the attack's first packet to the first incident
    benign_flows: int
    benign_seconds: float

    @property
    def is_named_rightly(self) -> bool:
        right = self.capture.label, self.capture.also_right
        return bool(self.true) and _our_name(self.true[0].attack_type) in right


def score_all(bundle: Bundle, captures: Iterable[Capture]) -> list[Outcome]:
    """Each counted capture goes through the whole pipeline."""
    return run_jobs(_score, [each for each in captures if each.counted], bundle, "Scoring captures")


def _score(bundle: Bundle, capture: Capture) -> Outcome:
    packets = read_packets(capture)
    incidents = PacketDetector(bundle).run([packets])
    return outcome_of(capture, traffic_of(capture, packets, LIVE), incidents)


def outcome_of(capture: Capture, traffic: Traffic, incidents: Iterable[Incident]) -> Outcome:
    true, false = [], []
    for incident in sorted(incidents, key=lambda each: -each.flows):
        if _runs(incident, capture.attackers, capture.victims):
            true.append(incident)
        elif (
            capture.label == BENIGN
            or capture.background_is_benign
            or _runs(incident, capture.victims, capture.attackers)
        ):
            false.append(incident)
    views, delay = traffic.views, None
    if true and traffic.attack.any():
        began = views["start"][traffic.attack].min() / SECOND
        delay = min(incident.raised_at for incident in true) - began
    if capture.label != BENIGN:
        return Outcome(capture, tuple(true), tuple(false), delay, 0, 0)
    flows = int(np.count_nonzero(views["look"] == 0))
    return Outcome(capture, (), tuple(false), None, flows, traffic.span / SECOND)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """False incidents are counted in attack captures too, but only benign captures add flows."""
    attacks = [each for each in outcomes if each.capture.label != BENIGN]
    found = [each for each in attacks if each.true]
    delays = [each.delay for each in found if each.delay is not None]
    false = sum(len(each.false) for each in outcomes)
    flows = sum(each.benign_flows for each in outcomes)
    hours = sum(each.benign_seconds for each in outcomes) / 3600
    return {
        "Attacks found": _share(len(found), len(attacks)),
        "Named rightly": _share(sum(each.is_named_rightly for each in attacks), len(attacks)),
        "Incidents for each attack, median": f"{median(len(e.true) for e in found):g}"
        if found
        else "",
        "Seconds to the first alert, median": f"{median(delays):.1f}" if delays else "",
        "False incidents": f"{false:,} in {flows:,} benign flows",
        "False incidents per 10,000 benign flows": f"{1e4 * false / flows:.2f}" if flows else "",
        "False incidents per hour of benign traffic": f"{false / hours:.2f}" if hours else "",
    }


def by_type(outcomes: Sequence[Outcome]) -> list[tuple[object, ...]]:
    """Rows of a table, after its header."""
    header = (
        "Type",
        "Attacks",
        "Found",
        "Named rightly",
        "Incidents",
        "Median s to alert",
        "Longest",
    )
    rows: list[tuple[object, ...]] = [header]
    for label in sorted({each.capture.label for each in outcomes} - {BENIGN}):
        attacks = [each for each in outcomes if each.capture.label == label]
        delays = [each.delay for each in attacks if each.delay is not None]
        counts = (
            len(attacks),
            sum(bool(each.true) for each in attacks),
            sum(each.is_named_rightly for each in attacks),
            sum(len(each.true) for each in attacks),
        )
        rows.append(
            (label, *counts, *(f"{of(delays):.1f}" if delays else "" for of in (median, max)))
        )
    return rows


def _our_name(attack_type: str) -> str:
    name = attack_type.lower()
    return next((ours for start, ours in _OUR_NAMES.items() if name.startswith(start)), name)


def _runs(incident: Incident, sources: Sequence[str], targets: Sequence[str]) -> bool:
    """Whether most of the incident's sample flows run from those sources to those targets."""
    hits = [_is_in(f.source, sources) and _is_in(f.target, targets) for f in incident.samples]
    return 2 * sum(hits) > len(hits)


def _is_in(address: str, networks: Sequence[str]) -> bool:
    return any(n == ANYONE or ip_address(address) in ip_network(n, strict=False) for n in networks)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else ""
