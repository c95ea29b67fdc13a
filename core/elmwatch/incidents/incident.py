"""An incident: what an operator reads in place of thousands of flagged flows."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SampleFlow:
    start: float  # seconds since 1970, as are all times here
    duration: float
    protocol: str  # "TCP", "UDP", "ICMP", "IPv6-ICMP", or the protocol's number
    source: str
    source_port: int
    target: str
    target_port: int
    sent_packets: int
    received_packets: int
    sent_bytes: int
    received_bytes: int


@dataclass(frozen=True, slots=True)
class Reason:
    """One of the inputs that did most to make the node fire."""

    column: str
    meaning: str
    value: float
    usual: float  # the median in the benign traffic that the bundle was trained on


@dataclass(frozen=True, slots=True)
class Check:
    """One step of a flow's walk down the hierarchy. The node fires at or above its threshold."""

    attack_type: str
    score: float
    threshold: float


@dataclass(frozen=True, slots=True)
class Incident:
    """An incident as it stood at one moment. It is reported again, with its id, as it grows."""

    id: str
    attack_type: str
    model: str
    source: str | None  # None when there are many, as in a flood from forged addresses
    target: str | None  # None when there are many, as in a sweep
    target_port: int | None  # None when there are several
    protocol: str
    sources: int
    targets: int
    ports: int
    flows: int
    packets: int
    bytes: int
    first_seen: float
    last_seen: float
    raised_at: float  # on the traffic's own clock
    score: float
    evidence: str  # "1,000 ports in 4 s, 99% unanswered"
    reasons: tuple[Reason, ...]
    walk: tuple[Check, ...]  # from the top of the hierarchy down to the node that fired
    samples: tuple[SampleFlow, ...]  # never empty
    # Sources whose flagged flows acknowledged the server's sequence number: they are not forged.
    proven_sources: tuple[str, ...]
