"""POST /v1/predict."""

from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request, Response

from elmwatch_service.api.bodies import PORTION_BYTES, ArrivingBody, bounded_body, next_portion
from elmwatch_service.api.common import ModelName, TheService
from elmwatch_service.api.examples import PREDICT_BODY
from elmwatch_service.service import Service

PATH = "/v1/predict"
LARGE_AT_ONCE = 2  # bounds the memory that bodies take

router = APIRouter(tags=["Detection"])


@dataclass
class Verdict:
    """`benign` or an attack type. The score is above 0 for an attack, and is no probability."""

    attack_type: str
    score: float


@dataclass
class Verdicts:
    model: str
    verdicts: list[Verdict]


@router.post(PATH, response_model=Verdicts, openapi_extra={"requestBody": PREDICT_BODY})
async def predict(service: TheService, request: Request, model: ModelName = None) -> Response:
    """A verdict for each flow record, in order. Records with addresses also raise incidents.

    The body is one JSON record, `{"records": [...]}`, JSON Lines, CSV or Parquet, plain or
    gzipped. Its bytes tell which, whatever the content type says.
    """
    remedy = "Send it in parts, or raise max_table_bytes."
    body = bounded_body(request, service.settings.max_table_bytes, remedy)
    start = await next_portion(body)
    if sum(map(len, start)) < PORTION_BYTES:
        answer = await to_thread.run_sync(_judge, service, b"".join(start), model)
    else:
        async with request.app.state.large_bodies:
            with ArrivingBody(start, body) as file:
                answer = await to_thread.run_sync(_judge, service, file, model)
    return Response(answer, media_type="application/json")


def _judge(service: Service, body: Any, model: str | None) -> bytes:
    from elmwatch.tables.reading import open_table  # not at the top, as a sensor needs no polars
    from elmwatch.tables.source import TooLarge

    predictor = service.models.predictor
    limits = service.settings.max_rows, service.settings.max_table_bytes
    try:
        if isinstance(body, bytes):
            prediction = predictor.predict_body(body, model, *limits)
        else:
            prediction = predictor.predict_table(open_table(body, *limits), model)
    except TooLarge as error:
        raise HTTPException(413, str(error)) from None
    service.record(prediction.incidents, "posted")
    return prediction.json()
