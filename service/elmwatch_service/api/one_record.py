"""A shortcut in front of POST /v1/predict, for a body that is one JSON record."""

import asyncio
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import orjson
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from elmwatch.errors import InputError
from elmwatch.incidents.incident import Incident
from elmwatch_service.api.bodies import replaying
from elmwatch_service.api.common import problem
from elmwatch_service.api.predict import PATH
from elmwatch_service.service import Service

if TYPE_CHECKING:
    from elmwatch.prediction import Prediction

RECORD_BYTES = 16 << 10
MOST_REMEMBERED = 1000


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
        self._stored: set[str] = set()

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
            await self._record(prediction.incidents)
        return prediction.json()

    async def _record(self, incidents: list[Incident]) -> None:
        """A new incident is on the disk before we answer. Its growth by one flow can follow."""
        ids = {incident.id for incident in incidents}
        if ids <= self._stored:
            return self._service.posted.submit(incidents)
        await asyncio.to_thread(self._service.record, incidents, "posted")
        if len(self._stored) > MOST_REMEMBERED:
            self._stored.clear()
        self._stored |= ids

    def _predict(self, record: dict[str, Any], model: str | None) -> "Prediction":
        return self._service.models.predictor.predict_record(record, model)


@lru_cache(maxsize=64)
def _model_in(query: bytes) -> str | None:
    return QueryParams(query).get("model")
