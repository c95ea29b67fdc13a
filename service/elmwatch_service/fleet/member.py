"""This process's part in a fleet: a sensor, the centre, or by default neither."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from elmwatch.errors import InputError
from elmwatch_service.settings import Settings
from elmwatch_service.store import Store

if TYPE_CHECKING:
    from elmwatch_service.fleet.link import Link

MISSED_HEARTBEATS = 3


@dataclass(frozen=True, slots=True)
class SensorStatus:
    name: str
    last_heard: float
    silent: bool
    health: dict[str, Any]


class Fleet(ExitStack):
    def __init__(
        self, settings: Settings, store: Store, health: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__()
        self._store = store
        self._silent_seconds = MISSED_HEARTBEATS * settings.heartbeat_seconds
        self._link: Link | None = None
        if not settings.nats_url:
            if settings.fleet_role == "centre":
                raise InputError("A fleet's centre needs a broker. Set nats_url to its address.")
            return
        if not find_spec("nats"):
            raise InputError("nats_url needs the fleet extra. In the clone: pip install '.[fleet]'")
        from elmwatch_service.fleet.consumer import Consumer
        from elmwatch_service.fleet.publisher import Publisher

        is_centre = settings.fleet_role == "centre"
        self._link = Consumer(settings, store) if is_centre else Publisher(settings, store, health)

    def __enter__(self) -> Self:
        if self._link:
            self.enter_context(self._link.running())
        return self

    def sensors(self) -> list[SensorStatus]:
        return [
            SensorStatus(name, last_heard, time.time() - last_heard > self._silent_seconds, health)
            for name, last_heard, health in self._store.sensors()
        ]

    def counts(self) -> dict[str, int]:
        return self._link.counts() if self._link else {}

    def problems(self) -> list[str]:
        problem = self._link and self._link.problem()
        return [problem] if problem else []
