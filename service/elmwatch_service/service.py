"""The service's parts, started in order and stopped in reverse."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from elmwatch.incidents.incident import Incident
from elmwatch_service.blocking import Blocker
from elmwatch_service.demo import play_demo
from elmwatch_service.fleet import Fleet
from elmwatch_service.folder import owning
from elmwatch_service.models import Models
from elmwatch_service.outputs import Outputs
from elmwatch_service.recorder import Recorder
from elmwatch_service.sensor import Sensor
from elmwatch_service.settings import Settings
from elmwatch_service.store import Origin, Store, StoredIncident
from elmwatch_service.traffic import Traffic
from elmwatch_service.uploads import Uploads


@contextmanager
def open_service(settings: Settings) -> Iterator["Service"]:
    with ExitStack() as stack:
        yield Service(settings.for_demo() if settings.demo else settings, stack)


class Service:
    """On the way out the sensor judges its open flows, they are stored, and outputs send them."""

    def __init__(self, settings: Settings, stack: ExitStack) -> None:
        start = stack.enter_context
        self.settings = settings
        self.models = Models(settings.model)
        self.sensor: Sensor | None = None
        self._demo_traffic: Traffic | None = None
        self._reloading = threading.Lock()

        if settings.demo:
            folder = Path(start(TemporaryDirectory(prefix="elmwatch-demo-")))
        else:
            folder = start(owning(settings.data_dir))
        self.store = start(closing(Store(folder / "incidents.db", settings.keep_incidents)))
        self.uploads = Uploads(settings, folder / "uploads")
        self.outputs = start(Outputs(settings, self.store))
        self.blocker = start(Blocker(settings, self.store))
        self.fleet = start(Fleet(settings, self.store, self.health))
        self.sensed = start(Recorder(self.store, "sensor", settings.sensor_name))
        self.posted = start(Recorder(self.store, "posted", settings.sensor_name))
        if settings.demo:
            incidents, self._demo_traffic = play_demo(self.models.active)
            self.record(incidents, "demo")
        elif settings.interface:
            self.sensor = start(Sensor(settings, self.models.active, self.sensed.submit))

    def record(self, incidents: list[Incident], origin: Origin) -> list[StoredIncident]:
        return self.store.record(incidents, origin, self.settings.sensor_name) if incidents else []

    def reload_model(self) -> None:
        with self._reloading:
            self.models.reload(self.sensor.use if self.sensor else lambda bundle: None)

    def problems(self) -> list[str]:
        """Why the service is not ready. A dead output is no reason: it will catch up."""
        storing = self.store.database.problem or self.sensed.problem
        problems = [self.sensor.problem if self.sensor else None, storing]
        return [problem for problem in problems if problem]

    def traffic(self) -> Traffic | None:
        return self.sensor.traffic() if self.sensor else self._demo_traffic

    def health(self) -> dict[str, Any]:
        """What a fleet's centre is told about this service."""
        traffic = self.traffic()
        return {
            "ready": not self.problems() and bool(traffic or not self.settings.interface),
            "interface": self.settings.interface,
            "model": self.models.active.name,
            "counts": traffic.counts if traffic else {},
        }
