"""What routes share: the service, the form of errors, and bounded bodies."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict
from starlette.types import Message, Receive

from elmwatch_service.service import Service

MOST_JSON_BYTES = 16 << 10
PATIENCE_SECONDS = 30


async def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]
ModelName = Annotated[str | None, Query(description="A name from `GET /v1/models`, never a path.")]


class Problem(BaseModel):
    """The cause and the remedy."""

    detail: str


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    # A message may quote the request, in which JSON can spell what UTF-8 cannot.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


async def bounded_body(request: Request, most_bytes: int, remedy: str) -> AsyncIterator[bytes]:
    """The body in chunks. One that declares too great a length is refused unread."""
    too_large = HTTPException(413, f"The body is over the limit of {most_bytes:,} bytes. {remedy}")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    size, chunks = 0, request.stream()
    while True:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                chunk = await anext(chunks)
        except StopAsyncIteration:
            return
        except TimeoutError:
            raise HTTPException(408, f"No data came for {PATIENCE_SECONDS} s.") from None
        size += len(chunk)
        if size > most_bytes:
            raise too_large
        yield chunk


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that was already read to the next reader."""
    messages = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return messages.pop() if messages else await receive()

    return replay


class SmallJsonRoute(APIRoute):
    """Bounds the body, and takes it for JSON whatever its content type, as `curl -d` sends it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_bounded(request: Request) -> Response:
            chunks = bounded_body(request, MOST_JSON_BYTES, "Send less.")
            body = b"".join([chunk async for chunk in chunks])
            scope = {**request.scope, "headers": [(b"content-type", b"application/json")]}
            return await handle(Request(scope, replaying(body, request.receive)))

        return handle_bounded
