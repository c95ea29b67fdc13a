"""POST /v1/predict: a route for any body, and a shortcut in front of it for one JSON record."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import anyio
import orjson
from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from elmwatch.errors import InputError
from elmwatch_service.api.common import ModelName, TheService, bounded_body, problem, replaying
from elmwatch_service.api.examples import PREDICT_BODY
from elmwatch_service.service import Service

if TYPE_CHECKING:
    from elmwatch.prediction import Prediction

PATH = "/v1/predict"
RECORD_BYTES = 16 << 10
SMALL_BYTES = 1 << 20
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
    chunks, size = [], 0
    async with AsyncExitStack() as turn:
        async for chunk in body:
            if size <= SMALL_BYTES < size + len(chunk):
                await turn.enter_async_context(request.app.state.large_bodies)
            chunks.append(chunk)
            size += len(chunk)
        answer = await anyio.to_thread.run_sync(_judge, service, chunks, model)
    return Response(answer, media_type="application/json")


def _judge(service: Service, chunks: list[bytes], model: str | None) -> bytes:
    from elmwatch.tables.source import TooLarge

    body, limits = b"".join(chunks), service.settings
    chunks.clear()
    try:
        prediction = service.models.predictor.predict_body(
            body, model, max_rows=limits.max_rows, max_bytes=limits.max_table_bytes
        )
    except TooLarge as error:
        raise HTTPException(413, str(error)) from None
    service.record(prediction.incidents, "posted")
    return prediction.json()


class OneRecordShortcut:
    """Routing, validation and a thread would cost several times what judging one record does.

    Anything unusual, a mistake included, is passed on to the route.
    """

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._most_bytes = min(RECORD_BYTES, service.settings.max_table_bytes)
        # The first record of a kind may load libraries and compile, so it must not stop the loop.
        self._warm: set[tuple[str | None, int]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._is_small_post(scope):
            return await self._app(scope, receive, send)
        message = await receive()
        body = message.get("body", b"")
        while message.get("more_body"):
            message = await receive()
            body += message.get("body", b"")
        if message["type"] == "http.disconnect":
            return None
        try:
            answer = await self._answer(body, _model_in(scope["query_string"]))
        except OSError as error:
            return await problem(503, str(error))(scope, receive, send)
        if answer is None:
            return await self._app(scope, replaying(body, receive), send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})

    def _is_small_post(self, scope: Scope) -> bool:
        if scope.get("path") != PATH or scope["method"] != "POST":
            return False
        for name, value in scope["headers"]:
            if name == b"content-length":
                return int(value) <= self._most_bytes
        return False

    async def _answer(self, body: bytes, model: str | None) -> bytes | None:
        try:
            record = orjson.loads(body)
            if not isinstance(record, dict) or "records" in record:
                return None
            if (model, len(record)) in self._warm:
                prediction = self._predict(record, model)
            else:
                prediction = await asyncio.to_thread(self._predict, record, model)
                self._warm.add((model, len(record)))
        except (orjson.JSONDecodeError, InputError):
            return None
        if prediction.incidents:
            await asyncio.to_thread(self._service.record, prediction.incidents, "posted")
        return prediction.json()

    def _predict(self, record: dict[str, Any], model: str | None) -> "Prediction":
        return self._service.models.predictor.predict_record(record, model)


@lru_cache(maxsize=64)
def _model_in(query: bytes) -> str | None:
    return QueryParams(query).get("model")
