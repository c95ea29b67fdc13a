"""Judged views to incidents. The tallies do the counting; here are the first Python objects."""

import secrets
import zlib
from collections import OrderedDict
from dataclasses import replace
from typing import Any

import numpy as np

from elmwatch.addresses import address_text
from elmwatch.capture.packet import ICMP, ICMP6, TCP, UDP
from elmwatch.compiled import Record
from elmwatch.incidents import evidence
from elmwatch.incidents.book import BY_SOURCE, BY_TARGET, OUTCOME, TALLY, new_book
from elmwatch.incidents.incident import Incident, SampleFlow
from elmwatch.incidents.tallies import tally_views
from elmwatch.model.bundle import Bundle
from elmwatch.view import SECOND

MOST_OPEN = 5_000  # beyond it, the incident that grew longest ago starts anew if it grows again
MOST_SAMPLES = 10
MOST_PROVEN_SOURCES = 256
_PROTOCOLS = {TCP: "TCP", UDP: "UDP", ICMP: "ICMP", ICMP6: "IPv6-ICMP"}


class Grouping:
    def __init__(self, bundle: Bundle) -> None:
        self._book = new_book()
        self._open: OrderedDict[int, Incident] = OrderedDict()
        self.use(bundle)

    def use(self, bundle: Bundle) -> None:
        self._bundle = bundle
        # Tallies go by a type's name, so an incident goes on when the model is replaced.
        names = [zlib.crc32(name.encode()) for name in bundle.attack_types]
        self._type_keys = np.array(names, np.uint64)

    def add(
        self, views: np.ndarray, inputs: np.ndarray, nodes: np.ndarray, scores: np.ndarray
    ) -> list[Incident]:
        """The incidents that these views raised or added to."""
        outcomes, reports = np.empty(len(views), OUTCOME), np.empty(len(views), TALLY)
        count = tally_views(self._book, views, nodes, self._type_keys, outcomes, reports)
        incidents = []
        for place in range(count):
            tally = dict(zip(TALLY.names or (), reports[place].item(), strict=True))
            [rows] = (outcomes["report"] == place).nonzero()
            first = rows[0]
            incident = self._open.pop(tally["number"], None) or self._raise(
                tally, views[first], inputs[:, first], int(nodes[first]), float(scores[first])
            )
            self._open[tally["number"]] = incident = replace(
                incident,
                **_totals(tally, incident.samples[0]),
                samples=_with_samples(incident.samples, views, rows),
                proven_sources=_with_sources(
                    incident.proven_sources, views, rows[outcomes["proves_source"][rows]]
                ),
            )
            incidents.append(incident)
        while len(self._open) > MOST_OPEN:
            self._open.popitem(last=False)
        return incidents

    def _raise(
        self, tally: dict[str, Any], view: Record, inputs: np.ndarray, node: int, score: float
    ) -> Incident:
        sample = _sample(view)
        return Incident(
            id=secrets.token_hex(8),
            attack_type=self._bundle.attack_types[node],
            model=self._bundle.name,
            source=None if tally["by"] == BY_TARGET else sample.source,
            target=None if tally["by"] == BY_SOURCE else sample.target,
            protocol=sample.protocol,
            raised_at=int(view["start"] + max(view["age"], view["duration"])) / SECOND,
            score=round(score, 3),
            reasons=evidence.reasons(self._bundle, node, inputs),
            walk=evidence.walk(self._bundle, node, inputs),
            samples=(sample,),
            proven_sources=(),
            **_totals(tally, sample),
        )


def _totals(tally: dict[str, Any], sample: SampleFlow) -> dict[str, Any]:
    return {
        "target_port": sample.target_port if tally["ports"] == 1 else None,
        "sources": tally["members"] if tally["by"] == BY_TARGET else 1,
        "targets": tally["members"] if tally["by"] == BY_SOURCE else 1,
        **{name: tally[name] for name in ("ports", "flows", "packets", "bytes")},
        **{name: tally[name] / SECOND for name in ("first_seen", "last_seen")},
        "evidence": evidence.summary(tally),
    }


def _with_samples(
    samples: tuple[SampleFlow, ...], views: np.ndarray, rows: np.ndarray
) -> tuple[SampleFlow, ...]:
    for row in rows.tolist() if len(samples) < MOST_SAMPLES else ():
        view = views[row]
        flow = int(view["start"]) / SECOND, int(view["client_port"]), int(view["server_port"])
        if all(flow != (old.start, old.source_port, old.target_port) for old in samples):
            samples += (_sample(view),)
        if len(samples) == MOST_SAMPLES:
            break
    return samples


def _with_sources(sources: tuple[str, ...], views: np.ndarray, rows: np.ndarray) -> tuple[str, ...]:
    if not len(rows) or len(sources) == MOST_PROVEN_SOURCES:
        return sources
    halves = (views[half][rows].tolist() for half in ("client_high", "client_low"))
    clients = dict.fromkeys(zip(*halves, strict=True))
    known = dict.fromkeys([*sources, *(address_text(*client) for client in clients)])
    return tuple(known)[:MOST_PROVEN_SOURCES]


def _sample(view: Record) -> SampleFlow:
    counts = ("sent_packets", "received_packets", "sent_bytes", "received_bytes")
    return SampleFlow(
        start=int(view["start"]) / SECOND,
        duration=int(view["duration"]) / SECOND,
        protocol=_PROTOCOLS.get(int(view["protocol"]), str(view["protocol"])),
        source=address_text(view["client_high"], view["client_low"]),
        source_port=int(view["client_port"]),
        target=address_text(view["server_high"], view["server_low"]),
        target_port=int(view["server_port"]),
        **{name: int(view[name]) for name in counts},
    )
