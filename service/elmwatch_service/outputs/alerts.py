"""Starting and stopping the outputs that the settings ask for."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from elmwatch.incidents.eve import eve_alert
from elmwatch_service.outputs.eve_file import EveFile
from elmwatch_service.outputs.follower import Follower, RefusedError
from elmwatch_service.outputs.syslog import Syslog
from elmwatch_service.outputs.webhook import Webhook
from elmwatch_service.settings import Settings
from elmwatch_service.store import Store, StoredIncident

Send = Callable[[dict[str, Any]], None]


class Outputs(ExitStack):
    def __init__(self, settings: Settings, store: Store) -> None:
        super().__init__()
        self._interface = settings.interface
        self._followers = [
            Follower(name, store, partial(self._alert, send), by="number")
            for name, send in self._open(settings)
        ]

    def __enter__(self) -> Self:
        for follower in self._followers:
            self.enter_context(follower)
        return self

    def counts(self) -> dict[str, dict[str, int]]:
        return {follower.name: follower.counts() for follower in self._followers}

    def problems(self) -> list[str]:
        return [problem for follower in self._followers if (problem := follower.outage.problem)]

    def _open(self, settings: Settings) -> Iterator[tuple[str, Send]]:
        if settings.eve_file:
            yield "eve", EveFile(settings.eve_file).send
        if settings.syslog:
            yield "syslog", Syslog(settings.syslog).send
        if settings.webhook_url:
            webhook = Webhook(settings.webhook_url.get_secret_value())
            self.callback(webhook.close)
            yield "webhook", webhook.send

    def _alert(self, send: Send, incident: StoredIncident) -> None:
        interface = self._interface if incident.origin == "sensor" else None
        try:
            alert = eve_alert(incident, host=incident.sensor, interface=interface)
        except (ValueError, OverflowError) as error:  # a posted record dated beyond the calendar
            raise RefusedError(error) from error
        alert["elmwatch"]["origin"] = incident.origin
        send(alert)
