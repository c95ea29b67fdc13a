"""Incidents as a table for the terminal."""

from collections.abc import Sequence
from datetime import UTC, datetime

from elmwatch.incidents.incident import Incident

_HEADER = ("First seen (UTC)", "Attack", "Source", "Target", "Evidence")


def print_incidents(incidents: Sequence[Incident]) -> None:
    """Plain text, one line each and never wrapped, so that it can be searched and piped."""
    if not incidents:
        print("No incidents.")
        return
    rows = [_HEADER, *map(_cells, incidents)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), flush=True)


def _cells(incident: Incident) -> tuple[str, ...]:
    target = incident.target or f"{incident.targets:,} hosts"
    return (
        f"{datetime.fromtimestamp(incident.first_seen, UTC):%Y-%m-%d %H:%M:%S}",
        incident.attack_type,
        incident.source or f"{incident.sources:,} sources",
        f"{target} port {incident.target_port}" if incident.target_port else target,
        incident.evidence,
    )
