"""What the service tells of the packets that it has seen."""

from dataclasses import dataclass

SAMPLE_SECONDS = 5
SAMPLES_KEPT = 120


@dataclass(frozen=True, slots=True)
class Sample:
    """Packets counted up to a moment."""

    time: float
    offered: int
    dropped: int


@dataclass(frozen=True, slots=True)
class Traffic:
    """In `counts`, offered = processed + ignored + malformed + dropped."""

    interface: str
    up: bool
    model: str
    counts: dict[str, int]
    history: list[Sample]
