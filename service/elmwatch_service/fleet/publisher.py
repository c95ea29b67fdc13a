"""A sensor's side: its incidents, from its own store, and its heartbeat."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from nats.js import JetStreamContext

from elmwatch.errors import InputError
from elmwatch_service.fleet.link import Link
from elmwatch_service.fleet.messages import SENSOR_NAME, HealthMessage, IncidentMessage, subject
from elmwatch_service.outputs.follower import Follower, RefusedError
from elmwatch_service.settings import Settings
from elmwatch_service.store import Store, StoredIncident


class Publisher(Link):
    def __init__(
        self, settings: Settings, store: Store, health: Callable[[], dict[str, Any]]
    ) -> None:
        if not re.fullmatch(SENSOR_NAME, settings.sensor_name):
            raise InputError(
                f"{settings.sensor_name!r} cannot name a sensor in a fleet. "
                "Set sensor_name to letters, digits, hyphens and underscores, or a host name."
            )
        super().__init__(settings)
        self._settings = settings
        self._health = health
        self._follower = Follower("fleet publisher", store, self._publish, by="change")

    @contextmanager
    def running(self) -> Iterator[None]:
        with super().running(), self._follower:
            yield

    def counts(self) -> dict[str, int]:
        counts = self._follower.counts()
        return super().counts() | {"published": counts["sent"], "backlog": counts["backlog"]}

    def problem(self) -> str | None:
        return super().problem() or self._follower.outage.problem

    async def work(self, jetstream: JetStreamContext) -> None:
        while True:
            await self._send(HealthMessage(health=self._health()))
            self.outage.end()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closed.wait(), self._settings.heartbeat_seconds)

    def _publish(self, incident: StoredIncident) -> None:
        if incident.origin not in ("sensor", "posted", "upload"):
            return
        try:
            message = IncidentMessage(origin=incident.origin, incident=incident)
        except ValueError as error:
            raise RefusedError(error) from error
        self.portal.call(self._send, message)

    async def _send(self, message: HealthMessage | IncidentMessage) -> None:
        """Returns once the broker has stored the message."""
        if not self.jetstream:
            raise ConnectionError("Incidents are waiting for the broker")
        to = subject(message.kind, self._settings.sensor_name)
        await self.jetstream.publish(to, message.model_dump_json().encode())
