"""What sensors send. The subject names the sensor, so the broker's permissions can vouch for it."""

import re
from ipaddress import ip_address
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from elmwatch.incidents.eve import eve_alert
from elmwatch.incidents.incident import Incident

# When the queue is full it refuses new incidents, which then wait in the sensors' stores.
_QUEUE = {"retention": "workqueue", "max_bytes": 256 << 20, "discard": "new"}
_LATEST_ONLY = {"max_msgs_per_subject": 1, "max_bytes": 16 << 20}
# Not one stream with roll-ups of health: nats-server 2.9 then skips unread incidents.
STREAMS: dict[str, tuple[str, dict[str, Any]]] = {
    "ELMWATCH_INCIDENTS": ("elmwatch.incident.>", _QUEUE),
    "ELMWATCH_HEALTH": ("elmwatch.health.>", _LATEST_ONLY),
}
SENSOR_NAME = r"[\w-]+(\.[\w-]+)*"
LONGEST_ALERT_BYTES = 8000  # what syslog collectors commonly take


def subject(kind: str, sensor: str) -> str:
    return f"elmwatch.{kind}.{sensor}"


def sensor_of(subject: str) -> str:
    _, _, sensor = subject.split(".", 2)
    if not re.fullmatch(SENSOR_NAME, sensor):
        raise ValueError("the subject does not end in a sensor's name")
    return sensor


class Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    version: Literal[1] = 1


class HealthMessage(Message):
    kind: Literal["health"] = "health"
    health: dict[str, Any]


class IncidentMessage(Message):
    kind: Literal["incident"] = "incident"
    origin: Literal["sensor", "posted", "upload"]
    incident: Incident

    @field_validator("incident")
    @classmethod
    def _can_be_shown(cls, incident: Incident) -> Incident:
        """Types alone let through what would break the centre's listings and outputs later."""
        if not incident.samples or not re.fullmatch(r"[\w.:-]{1,200}", incident.id):
            raise ValueError("an incident needs a plain id and a sample flow")
        ends = [end for flow in incident.samples for end in (flow.source, flow.target)]
        for address in (incident.source, incident.target, *ends):
            if address is not None:
                ip_address(address)
        try:
            alert = orjson.dumps(eve_alert(incident))
            orjson.dumps(incident)
        except Exception as error:
            raise ValueError(f"a time, port or count is out of range ({error})") from error
        if len(alert) > LONGEST_ALERT_BYTES:
            raise ValueError("its texts are too long for an alert")
        return incident


ANY_MESSAGE: TypeAdapter[HealthMessage | IncidentMessage] = TypeAdapter(
    Annotated[HealthMessage | IncidentMessage, Field(discriminator="kind")]
)
