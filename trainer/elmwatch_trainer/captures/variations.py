"""Traffic that nobody recorded, made from traffic that somebody did.

Recordings are short, and each shows one pace, one crowd and one place for the sensor. A model would
learn those accidents, so each recording is also shown longer, faster, slower, from more hosts or
fewer, half seen, and amid other traffic.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from elmwatch.model.node import BENIGN
from elmwatch.view import SECOND, VIEW

MOST_VIEWS = 60_000
# Flows a second at which an attack is still itself. Any other type keeps its recorded pace.
PACES = {
    "port_scan": (0.1, 5000),
    "syn_flood": (60, 50_000),
    "udp_flood": (60, 50_000),
    "http_flood": (30, 5000),
    "web_attack": (8, 100),
    "ssh_bruteforce": (0.04, 8),
    "ftp_bruteforce": (0.08, 40),
}
ONE_WAY_ATTACKS = ("port_scan", "syn_flood", "udp_flood")  # need no reply to be what they are


@dataclass(frozen=True)
class Traffic:
    """Views, with which of them are attack and which are known to be innocent."""

    views: np.ndarray
    attack: np.ndarray
    innocent: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Traffic":
        """Always a copy. Plain indexing would copy the views one field at a time."""
        rows = np.arange(len(self.views))[rows]
        return Traffic(self.views.take(rows), self.attack[rows], self.innocent[rows])

    @property
    def span(self) -> int:
        return int(np.ptp(self.views["start"])) + 1 if len(self.views) else 1


def join_records(parts: Iterable[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """As np.concatenate, which is several times slower on records."""
    return np.frombuffer(bytearray().join(part.data for part in parts), dtype)


def half_seen(packets: np.ndarray, label: str, random: np.random.Generator) -> np.ndarray:
    """What a sensor sees that starts late, or that sits on one of two one-way paths."""
    if label not in (BENIGN, *ONE_WAY_ATTACKS) or (label == BENIGN and random.random() < 0.35):
        return packets[int(len(packets) * random.uniform(0.2, 0.6)) :]
    sender = packets["source_low"] * np.uint64(65_537) + packets["source_port"]
    receiver = packets["target_low"] * np.uint64(65_537) + packets["target_port"]
    _, firsts, flows = np.unique(sender * receiver + sender + receiver, True, True)
    from_opener = sender == sender[firsts][flows]
    return packets.compress(from_opener if random.random() < 0.55 else ~from_opener)


def vary_benign(traffic: Traffic, random: np.random.Generator) -> Traffic:
    traffic = _paced(traffic, _between(random, 0.3, 1.5))
    if random.random() < 0.6:
        # A crowd that nobody answers is a flood, so only served traffic grows large.
        most = 60 if np.mean(traffic.views["received_bytes"] > 0) > 0.8 else 4
        end, most = ("client", most) if random.random() < 0.7 else ("server", min(most, 8))
        traffic = _crowded(traffic, end, round(_between(random, 2, most)), random)
    return prolonged(traffic, random) if is_steady(traffic) and random.random() < 0.7 else traffic


def is_steady(traffic: Traffic) -> bool:
    """Whether ordinary traffic could go on like this. A burst that went on would be a flood."""
    starts = traffic.views["start"]
    return len(starts) > 0 and np.ptp(np.quantile(starts, [0.25, 0.75])) > 12 * SECOND


def vary_attack(traffic: Traffic, label: str, random: np.random.Generator) -> Traffic:
    attack = traffic[traffic.attack]
    flows = np.count_nonzero(attack.views["look"] == 0)
    if label in PACES and flows and (attack.span > 5 * SECOND or flows > 500):
        pace, (slowest, fastest) = flows * SECOND / attack.span, PACES[label]
        if label == "port_scan" or flows > 100 or slowest < 1:
            wanted = _between(random, min(slowest, pace), max(fastest, pace))
            attack = _paced(attack, wanted / pace)
    elif label not in PACES:
        attack = _paced(attack, _between(random, 0.2, 3))
    if label != "port_scan" and random.random() < 0.4:
        _move_port(attack.views, random)
    if label != "port_scan" and random.random() < 0.15:
        attack = _crowded(attack, "client", round(_between(random, 2, 30)), random)
    return prolonged(attack, random) if random.random() < 0.4 else attack


def in_order(traffic: Traffic) -> Traffic:
    """As the meter would give them: by moment, and those of one moment waiting for each other."""
    views, moment = traffic.views, SECOND // 4
    moments = (views["start"] + views["age"] + moment - 1) // moment
    order = np.lexsort((views["start"], moments))[:MOST_VIEWS]
    traffic, moments = traffic[order], moments[order]
    is_from_packets = traffic.views["age"] > 0
    traffic.views["waits"][:-1] = (moments[:-1] == moments[1:]) & is_from_packets[:-1]
    traffic.views["waits"][999::1000] = False
    return traffic


def _paced(traffic: Traffic, factor: float) -> Traffic:
    """Flows begin `factor` times as often, and each is as it was."""
    traffic = traffic[:]
    starts = traffic.views["start"]
    starts[:] = starts.min() + ((starts - starts.min()) / factor).astype(np.int64)
    return traffic


def _crowded(traffic: Traffic, end: str, copies: int, random: np.random.Generator) -> Traffic:
    """More clients, or more servers, that do the same at other times."""
    first, span = traffic.views["start"].min(), traffic.span
    copies = max(1, min(copies, 4 * MOST_VIEWS // len(traffic.views)))
    parts = [traffic[:] for _ in range(copies)]
    for number, part in enumerate(parts):
        part.views[f"{end}_low"] ^= np.uint64(number << 48)
        part.views["start"] = first + (part.views["start"] - first + random.integers(span)) % span
    return _joined(parts)


def prolonged(traffic: Traffic, random: np.random.Generator) -> Traffic:
    """The same again and again, for long enough to fill the long window."""
    span, new_ports = max(traffic.span, SECOND), random.random() < 0.5
    wanted = min(600 * SECOND // span, MOST_VIEWS // len(traffic.views), 40)
    parts = [traffic[:] for _ in range(max(1, wanted))]
    for number, part in enumerate(parts):
        part.views["start"] += number * span
        if new_ports and len(np.unique(traffic.views["server_port"])) > 100:
            part.views["server_port"] ^= np.uint16(number << 7)
    return _joined(parts)


def _move_port(views: np.ndarray, random: np.random.Generator) -> None:
    usual = views["server_port"] == _commonest(views["server_port"])
    views["server_port"][usual] = _between(random, 20, 65_535)


def _joined(parts: list[Traffic]) -> Traffic:
    views = join_records([part.views for part in parts], VIEW)
    attack = np.concatenate([part.attack for part in parts])
    return Traffic(views, attack, np.concatenate([part.innocent for part in parts]))


def _commonest(values: np.ndarray) -> np.generic:
    kinds, counts = np.unique(values, return_counts=True)
    return kinds[counts.argmax()]


def _between(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
