"""The loop that every output, the blocker and the fleet's publisher share."""

import logging
import threading
from collections.abc import Callable
from typing import Literal, Self

from elmwatch_service.store import Store, StoredIncident

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
LONGEST_RETRY_SECONDS = 5.0
LAST_PASS_SECONDS = 2.0


class RefusedError(Exception):
    """This incident can never be delivered, so trying again would only hold up the others."""


class Outage:
    """Logs a failure once however often it repeats, and spaces the retries out."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.problem: str | None = None
        self.retry_seconds = POLL_SECONDS

    def note(self, error: Exception) -> None:
        problem = f"{self.name}: {str(error) or type(error).__name__}"
        if problem != self.problem:
            log.warning("%s (will keep trying)", problem)
        self.problem = problem
        self.retry_seconds = min(2 * self.retry_seconds, LONGEST_RETRY_SECONDS)

    def end(self) -> None:
        if self.problem:
            log.info("%s works again", self.name)
        self.problem, self.retry_seconds = None, POLL_SECONDS


class Follower:
    """A thread that hands the store's incidents to `deliver` in order, and saves its place.

    By "number" it sees each incident once; by "change", again whenever the incident grows.
    After any error but RefusedError, the same incident is offered again. The place is saved after
    delivery, so a crash between the two repeats one incident and loses none.
    """

    def __init__(
        self,
        name: str,
        store: Store,
        deliver: Callable[[StoredIncident], None],
        by: Literal["number", "change"],
    ) -> None:
        self.name = name
        self.outage = Outage(name)
        self._store = store
        self._deliver = deliver
        self._by = by
        self._read = store.raised_after if by == "number" else store.changed_after
        self._counts = {"sent": 0, "failed": 0, "refused": 0}
        self._stopping = threading.Event()
        self._abandoned = False
        self._thread = threading.Thread(target=self._follow, name=name, daemon=True)
        # A newly configured output starts from now, rather than alerting on the whole history.
        saved = store.cursor(name)
        self._move_to(self._end() if saved is None else saved)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(LAST_PASS_SECONDS)
        self._abandoned = True

    def counts(self) -> dict[str, int]:
        return self._counts | {"backlog": max(0, self._end() - self._place)}

    def _end(self) -> int:
        return getattr(self._store.latest(), self._by)

    def _move_to(self, place: int) -> None:
        self._place = place  # first, so that a full disk does not repeat the delivery
        self._store.save_cursor(self.name, place)

    def _follow(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stopping.wait(self.outage.retry_seconds)
            try:
                self._catch_up()
            except Exception as error:
                self._counts["failed"] += 1
                self.outage.note(error)

    def _catch_up(self) -> None:
        while incidents := self._read(self._place):
            for incident in incidents:
                if self._abandoned:
                    return
                if incident.status != "muted" and incident.origin != "demo":
                    self._offer(incident)
                self._move_to(getattr(incident, self._by))
                self.outage.end()
        self.outage.end()

    def _offer(self, incident: StoredIncident) -> None:
        try:
            self._deliver(incident)
        except RefusedError as error:
            self._counts["refused"] += 1
            log.warning("%s: passed over incident %s: %s", self.name, incident.id, error)
        else:
            self._counts["sent"] += 1
