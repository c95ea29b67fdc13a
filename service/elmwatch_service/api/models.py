"""Listing the bundles, and reloading the one in use."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from elmwatch_service.api.common import TheService

router = APIRouter(prefix="/v1", tags=["Models"])


class Node(BaseModel, extra="allow"):
    attack_type: str
    accuracy: float
    threshold: float
    neurons: int
    columns: list[str]


class Model(BaseModel, extra="allow"):
    """A bundle, with its check nodes in the order in which they are asked."""

    name: str
    dialect: str
    columns: list[str]
    nodes: list[Node]
    training: dict[str, Any]


@dataclass
class Models:
    active: str
    models: list[Model]


@router.get("/models")
def list_models(service: TheService) -> Models:
    """The shipped bundles and the service's own. The active one judges packets."""
    described = [Model(**bundle.describe()) for bundle in service.models.all()]
    return Models(service.models.active.name, described)


@router.post("/models/reload")
def reload_model(service: TheService) -> Models:
    """Reads the active bundle's file again, losing no packet. A bad file changes nothing."""
    service.reload_model()
    return list_models(service)
