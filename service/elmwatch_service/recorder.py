"""Carries incidents to the store on its own thread, so that detection never waits for the disk."""

import logging
import threading
from collections.abc import Iterable
from typing import Self

import orjson

from elmwatch.incidents.incident import Incident
from elmwatch_service.store import Origin, Store, StoreError

MOST_WAITING = 5_000
PAUSE_SECONDS = 0.25  # between writes: in a flood an incident grows hundreds of times a second
IDLE_SECONDS = 1

log = logging.getLogger(__name__)


class Recorder:
    """While the store fails, the latest state of each incident waits in memory."""

    def __init__(self, store: Store, origin: Origin, sensor_name: str) -> None:
        self.lost = 0  # reports that found the waiting room full
        self.problem: str | None = None
        self._store = store
        self._origin = origin
        self._sensor_name = sensor_name
        self._waiting: dict[str, Incident] = {}
        self._lock = threading.Lock()
        self._arrived = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._arrived.set()
        self._thread.join()
        self.flush()
        for incident in self._waiting.values():
            log.error("Not stored: %s", orjson.dumps(incident).decode())

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def submit(self, incidents: Iterable[Incident]) -> None:
        with self._lock:
            for incident in incidents:
                if incident.id in self._waiting or self.waiting < MOST_WAITING:
                    self._waiting[incident.id] = incident
                    self._arrived.set()
                else:
                    self.lost += 1

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._arrived.wait(IDLE_SECONDS)
            self._arrived.clear()
            self.flush()
            self._stopping.wait(PAUSE_SECONDS)

    def flush(self) -> None:
        """Stores what waits, if the store will have it."""
        with self._lock:
            batch = list(self._waiting.values())
        try:
            if batch:
                self._store.record(batch, self._origin, self._sensor_name)
            elif self._origin == "sensor" and self._store.database.problem:
                self._store.save_cursor("probe", 0)  # so that readiness returns on an idle service
        except StoreError as error:
            self.problem = str(error)
            return
        self.problem = None
        with self._lock:
            for incident in batch:
                if self._waiting.get(incident.id) is incident:
                    del self._waiting[incident.id]
