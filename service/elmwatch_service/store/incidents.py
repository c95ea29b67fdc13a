"""Changing the store, and following its changes. Any thread may call; calls wait for the disk."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from elmwatch.incidents.incident import Incident
from elmwatch_service.store.database import Database, next_change
from elmwatch_service.store.mutes import Mute, first_match, match_again, mutes_in_force
from elmwatch_service.store.rows import Origin, StoredIncident, from_row

DEFAULT_KEEP = 100_000

_UPSERT = """
    INSERT INTO incidents
        (change, id, reported_at, attack_type, source, target, origin, sensor, mute, body)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET
        (change, attack_type, source, target, mute, body) = (excluded.change,
        excluded.attack_type, excluded.source, excluded.target, excluded.mute, excluded.body)
"""


class Position(NamedTuple):
    number: int
    change: int


class Store:
    def __init__(self, path: Path, keep: int = DEFAULT_KEEP) -> None:
        self.database = Database(path)
        self._keep = keep
        self._watchers: set[Callable[[], object]] = set()

    def close(self) -> None:
        self.database.close()

    def record(
        self, incidents: Iterable[Incident], origin: Origin, sensor: str
    ) -> list[StoredIncident]:
        """Adds or updates incidents by id. A repeated or older copy changes nothing."""
        stored = []
        with self._changing() as connection:
            mutes = mutes_in_force(connection)
            for incident in incidents:
                _upsert(connection, incident, origin, sensor, mutes)
                stored.append(from_row(_find(connection, incident.id)))
            self._apply_retention(connection)
        return stored

    def _apply_retention(self, connection: sqlite3.Connection) -> None:
        # By count and not by age, so that a clock that jumps ahead deletes nothing.
        [count] = connection.execute(
            "SELECT total(incidents) FROM tallies WHERE step = 0"
        ).fetchone()
        connection.execute(
            "DELETE FROM incidents WHERE number IN "
            "(SELECT number FROM incidents ORDER BY number LIMIT ?)",
            [max(0, int(count) - self._keep)],
        )

    def get(self, incident_id: str) -> StoredIncident | None:
        with self.database.reading() as connection:
            row = _find(connection, incident_id)
            return from_row(row) if row else None

    def acknowledge(self, incident_id: str, acknowledged: bool) -> StoredIncident | None:
        with self._changing() as connection:
            connection.execute(
                "UPDATE incidents SET acknowledged = ?, change = ? WHERE id = ?",
                [acknowledged, next_change(connection), incident_id],
            )
        return self.get(incident_id)

    def mutes(self) -> list[Mute]:
        with self.database.reading() as connection:
            return mutes_in_force(connection)

    def add_mute(
        self,
        attack_type: str | None = None,
        source: str | None = None,
        target: str | None = None,
        note: str = "",
        seconds: float | None = None,
    ) -> Mute:
        """Mutes the open incidents that match, and those to come."""
        now = time.time()
        with self._changing() as connection:
            [row] = connection.execute(
                "INSERT INTO mutes VALUES (NULL, ?, ?, ?, ?, ?, ?, 0) RETURNING *",
                [attack_type, source, target, note, now, seconds and now + seconds],
            )
            match_again(connection, "status = 'open'", [])
            [row] = connection.execute("SELECT * FROM mutes WHERE id = ?", [row["id"]])
        return Mute(**row)

    def remove_mute(self, mute_id: int) -> bool:
        """Reopens the incidents that only this mute covered."""
        with self._changing() as connection:
            removed = connection.execute("DELETE FROM mutes WHERE id = ?", [mute_id]).rowcount
            match_again(connection, "mute = ?", [mute_id])
        return bool(removed)

    def raised_after(self, number: int, limit: int = 100) -> list[StoredIncident]:
        """Each incident once, as it stands now, in order of arrival."""
        return self._after("number", number, limit)

    def changed_after(self, change: int, limit: int = 100) -> list[StoredIncident]:
        """Incidents that arrived, grew or changed status, in the order of their latest change."""
        return self._after("change", change, limit)

    def _after(self, column: str, position: int, limit: int) -> list[StoredIncident]:
        query = f"SELECT * FROM incidents WHERE {column} > ? ORDER BY {column} LIMIT ?"
        with self.database.reading() as connection:
            return [from_row(row) for row in connection.execute(query, [position, limit])]

    def latest(self) -> Position:
        query = """SELECT (SELECT coalesce(max(number), 0) FROM incidents),
                          (SELECT coalesce(max(change), 0) FROM incidents)"""
        with self.database.reading() as connection:
            return Position(*connection.execute(query).fetchone())

    def cursor(self, name: str) -> int | None:
        with self.database.reading() as connection:
            rows = connection.execute("SELECT position FROM cursors WHERE name = ?", [name])
            return next((position for [position] in rows), None)

    def save_cursor(self, name: str, position: int) -> None:
        with self.database.writing() as connection:
            connection.execute("REPLACE INTO cursors VALUES (?, ?)", [name, position])

    def save_sensor(self, name: str, last_heard: float, health: dict[str, Any]) -> None:
        with self.database.writing() as connection:
            connection.execute(
                "INSERT INTO sensors VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE "
                "SET last_heard = ?2, health = ?3 WHERE last_heard <= ?2",
                [name, last_heard, orjson.dumps(health)],
            )

    def sensors(self) -> list[tuple[str, float, dict[str, Any]]]:
        with self.database.reading() as connection:
            rows = connection.execute("SELECT * FROM sensors ORDER BY name")
            return [(name, last_heard, orjson.loads(health)) for name, last_heard, health in rows]

    def forget_sensor(self, name: str) -> bool:
        with self.database.writing() as connection:
            return bool(connection.execute("DELETE FROM sensors WHERE name = ?", [name]).rowcount)

    @contextmanager
    def watch(self) -> Iterator[asyncio.Event]:
        """An event of the running loop, set after each change. Clear it before reading."""
        changed = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        self._watchers.add(wake)
        try:
            yield changed
        finally:
            self._watchers.remove(wake)

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with self.database.writing() as connection:
            yield connection
        for wake in self._watchers.copy():
            with suppress(RuntimeError):  # its loop has just closed
                wake()


def _find(connection: sqlite3.Connection, incident_id: str) -> sqlite3.Row:
    return connection.execute("SELECT * FROM incidents WHERE id = ?", [incident_id]).fetchone()


def _upsert(
    connection: sqlite3.Connection, new: Incident, origin: Origin, sensor: str, mutes: list[Mute]
) -> None:
    body = orjson.dumps(new)
    old = _find(connection, new.id)
    # Only its own origin may change an incident, so an upload can never feed the blocker.
    if old and (old["origin"] != origin or old["body"] == body or _is_older(new, from_row(old))):
        return
    reported_at = time.time() if origin in ("posted", "upload") else new.raised_at
    subject = new.attack_type, new.source, new.target
    mute = first_match(mutes, *subject)
    change = next_change(connection)
    connection.execute(_UPSERT, [change, new.id, reported_at, *subject, origin, sensor, mute, body])


def _is_older(new: Incident, old: Incident) -> bool:
    return (new.flows, new.packets, new.last_seen) < (old.flows, old.packets, old.last_seen)
