"""What an operator does about incidents: acknowledge, mute and block."""

from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import APIRouter, HTTPException, Path
from pydantic import ConfigDict, Field, IPvAnyAddress, IPvAnyNetwork, model_validator

from elmwatch_service.api.bodies import SmallJsonRoute
from elmwatch_service.api.common import Strict, TheService
from elmwatch_service.api.incidents import found
from elmwatch_service.blocking import Block
from elmwatch_service.store import StoredIncident
from elmwatch_service.store.mutes import Mute

DAY = 86400

router = APIRouter(prefix="/v1", tags=["Actions"], route_class=SmallJsonRoute)


class NewMute(Strict):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"attack_type": "port_scan", "source": "192.0.2.0/28", "note": "Scanners"}]
        }
    )

    attack_type: str | None = Field(None, min_length=1, max_length=200)
    source: IPvAnyNetwork | None = Field(None, description="An address or a network.")
    target: IPvAnyNetwork | None = Field(None, description="An address or a network.")
    note: str = Field("", max_length=1000)
    seconds: float | None = Field(None, gt=0, le=3650 * DAY, description="For ever if left out.")

    @model_validator(mode="after")
    def _refuse_muting_all(self) -> Self:
        if not (self.attack_type or self.source or self.target):
            raise ValueError("give an attack_type, a source or a target")
        return self


class NewBlock(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"address": "192.0.2.7", "seconds": 600}]}
    )

    address: IPvAnyAddress
    seconds: int | None = Field(None, ge=1, le=30 * DAY, description="Else `block_seconds`.")
    incident: str | None = Field(None, max_length=100, description="The id to give as the reason.")


@dataclass
class Mutes:
    mutes: list[Mute]


@dataclass
class Blocks:
    mode: str
    blocks: list[Block]


@router.put("/incidents/{id}/acknowledgement")
def acknowledge(service: TheService, id: str) -> StoredIncident:
    """Marks an incident as seen."""
    return found(service.store.acknowledge(id, True))


@router.delete("/incidents/{id}/acknowledgement")
def reopen(service: TheService, id: str) -> StoredIncident:
    """Takes an acknowledgement back."""
    return found(service.store.acknowledge(id, False))


@router.get("/mutes")
def list_mutes(service: TheService) -> Mutes:
    """The mutes in force, each with the number of incidents that it has muted."""
    return Mutes(service.store.mutes())


@router.post("/mutes", status_code=201)
def add_mute(service: TheService, mute: NewMute) -> Mute:
    """Mutes matching incidents, open and to come. They are stored, but not sent or blocked."""
    return service.store.add_mute(**mute.model_dump(mode="json"))


@router.delete("/mutes/{id}", status_code=204)
def remove_mute(service: TheService, id: Annotated[int, Path(ge=1, le=10**18)]) -> None:
    """Ends a mute, and reopens its incidents."""
    if not service.store.remove_mute(id):
        raise HTTPException(404, "There is no such mute.")


@router.get("/blocks")
def list_blocks(service: TheService) -> Blocks:
    """The addresses that are blocked, or would be in a dry run."""
    return Blocks(service.blocker.mode, service.blocker.blocks())


@router.post("/blocks", status_code=201)
def add_block(service: TheService, block: NewBlock) -> Block:
    """Blocks an address for a time. Refused when blocking is off or the address is protected."""
    reason = f"manual, for incident {block.incident}" if block.incident else "manual"
    return service.blocker.block(str(block.address), block.seconds, reason)


@router.delete("/blocks/{address}", status_code=204)
def remove_block(service: TheService, address: IPvAnyAddress) -> None:
    """Lifts a block."""
    if not service.blocker.unblock(str(address)):
        raise HTTPException(404, "That address is not blocked.")
