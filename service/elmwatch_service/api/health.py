"""How the service and its fleet are doing."""

from dataclasses import asdict, dataclass
from typing import Any, get_args

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from elmwatch.incidents.attacks import describe_attack
from elmwatch_service.api.common import TheService
from elmwatch_service.fleet import SensorStatus
from elmwatch_service.store import Status
from elmwatch_service.store.search import totals
from elmwatch_service.traffic import Traffic

router = APIRouter(tags=["Health"])


@dataclass
class Health:
    status: str


@dataclass
class Output:
    name: str
    behind: int
    error: str | None


@dataclass
class Limits:
    capture_bytes: int
    table_bytes: int
    rows: int


@dataclass
class ServiceStatus:
    """`problems` make the service unready, and `warnings` do not. `incidents` counts those in the
    store by status, and `attack_types` by type. `attacks` gives each type's title and severity."""

    version: str
    name: str
    demo: bool
    ready: bool
    problems: list[str]
    warnings: list[str]
    incidents: dict[str, int]
    attack_types: dict[str, int]
    attacks: dict[str, dict[str, Any]]
    sensor: Traffic | None
    outputs: list[Output]
    blocking: str
    limits: Limits


@dataclass
class Sensors:
    sensors: list[SensorStatus]


# These two need no token, so they say nothing about paths or interfaces.
@router.get("/healthz")
async def liveness(service: TheService) -> Health:
    """Fails only when a restart would help."""
    if service.sensor and service.sensor.crash:
        raise HTTPException(503, "The sensor has stopped. Restart the service.")
    return Health("alive")


@router.get("/readyz")
async def readiness(service: TheService) -> Health:
    """Fails while packets cannot be captured or incidents cannot be stored."""
    if service.problems():
        is_blind = service.sensor and service.sensor.problem
        part = "sensor is not capturing" if is_blind else "store is failing"
        raise HTTPException(503, f"The {part}. GET /v1/status gives the cause.")
    return Health("ready")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/status")
def get_status(service: TheService, request: Request) -> ServiceStatus:
    """Traffic, drops, counts of incidents, outputs, limits, and why the service is not ready."""
    settings, problems = service.settings, service.problems()
    by_status = totals(service.store.database, "status")
    by_type = totals(service.store.database, "attack_type")
    types = {*by_type, *(name for bundle in service.models.all() for name in bundle.attack_types)}
    outages = service.outputs.problems()
    errors = dict(outage.split(": ", 1) for outage in outages)
    outputs = service.outputs.counts().items()
    return ServiceStatus(
        version=request.app.version,
        name=settings.sensor_name,
        demo=settings.demo,
        ready=not problems,
        problems=problems,
        warnings=[*outages, *service.blocker.problems(), *service.fleet.problems()],
        incidents={status: by_status[status] for status in get_args(Status)},
        attack_types=dict(by_type),
        attacks={name: _described(name) for name in sorted(types)},
        sensor=service.traffic(),
        outputs=[Output(name, counts["backlog"], errors.get(name)) for name, counts in outputs],
        blocking=service.blocker.mode,
        limits=Limits(settings.max_capture_bytes, settings.max_table_bytes, settings.max_rows),
    )


def _described(attack_type: str) -> dict[str, Any]:
    attack = describe_attack(attack_type)
    technique = attack.technique and attack.technique._asdict()
    return asdict(attack) | {"category": attack.category._asdict(), "technique": technique}


@router.get("/v1/sensors")
def list_sensors(service: TheService) -> Sensors:
    """On a fleet's centre: each sensor's latest health, and whether it has gone silent."""
    return Sensors(service.fleet.sensors())


@router.delete("/v1/sensors/{name:path}", status_code=204)
def forget_sensor(service: TheService, name: str) -> None:
    """Takes a retired sensor off the list. Its incidents stay."""
    if not service.store.forget_sensor(name):
        raise HTTPException(404, "There is no such sensor.")
