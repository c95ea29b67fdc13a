"""Mutes: incidents that match one are stored and counted, but reach no output."""

import sqlite3
import time
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address, ip_network

from elmwatch_service.store.database import next_change

_network = lru_cache(ip_network)


@dataclass(frozen=True, slots=True)
class Mute:
    """A field left empty matches anything."""

    id: int
    attack_type: str | None
    source: str | None
    target: str | None
    note: str
    created_at: float
    expires_at: float | None
    incidents: int  # how many it has muted

    def matches(self, attack_type: str, source: str | None, target: str | None) -> bool:
        return (
            self.attack_type in (None, attack_type)
            and _covers(self.source, source)
            and _covers(self.target, target)
        )


def _covers(network: str | None, address: str | None) -> bool:
    # An incident with many sources has no single one, so muting one host never hides it.
    return network is None or (address is not None and ip_address(address) in _network(network))


def mutes_in_force(connection: sqlite3.Connection) -> list[Mute]:
    query = "SELECT * FROM mutes WHERE expires_at IS NULL OR expires_at > ? ORDER BY id"
    return [Mute(**row) for row in connection.execute(query, [time.time()])]


def first_match(
    mutes: list[Mute], attack_type: str, source: str | None, target: str | None
) -> int | None:
    return next((mute.id for mute in mutes if mute.matches(attack_type, source, target)), None)


def match_again(connection: sqlite3.Connection, condition: str, values: list[int]) -> None:
    """Gives each incident that meets the SQL condition the mute that now covers it, if any."""
    mutes = mutes_in_force(connection)
    query = f"SELECT number, mute, attack_type, source, target FROM incidents WHERE {condition}"
    for number, old, *subject in connection.execute(query, values).fetchall():
        if (new := first_match(mutes, *subject)) != old:
            connection.execute(
                "UPDATE incidents SET mute = ?, change = ? WHERE number = ?",
                [new, next_change(connection), number],
            )
