"""POST /v1/captures."""

import asyncio
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request

from elmwatch_service.api.bodies import bounded_body
from elmwatch_service.api.common import ModelName, TheService
from elmwatch_service.store import StoredIncident
from elmwatch_service.upload_worker import CaptureTooLarge
from elmwatch_service.uploads import Busy

BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}

router = APIRouter(prefix="/v1", tags=["Detection"])


@dataclass
class CaptureReport:
    model: str
    incidents: list[StoredIncident]
    packets: dict[str, int]
    warnings: list[str]


@router.post("/captures", openapi_extra={"requestBody": BODY})
async def judge_capture(
    service: TheService, request: Request, model: ModelName = None
) -> CaptureReport:
    """Finds and stores the incidents in a pcap or pcapng file, plain or gzipped."""
    bundle = service.models.named(model) if model else service.models.active
    remedy = "Use `elmwatch detect`, or raise max_capture_bytes."
    body = bounded_body(request, service.settings.max_capture_bytes, remedy)
    try:
        findings = await service.uploads.judge(body, bundle)
    except CaptureTooLarge as error:
        raise HTTPException(413, str(error)) from None
    except Busy as error:
        raise HTTPException(429, str(error), {"Retry-After": "5"}) from None
    incidents = await asyncio.to_thread(service.record, findings.incidents, "upload")
    return CaptureReport(bundle.name, incidents, findings.packets, findings.warnings)
