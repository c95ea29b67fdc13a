"""Request bodies, read within limits of size and time."""

import asyncio
import io
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message, Receive

MOST_JSON_BYTES = 16 << 10
PATIENCE_SECONDS = 30
PORTION_BYTES = 1 << 20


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
        if chunk:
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


async def next_portion(body: AsyncIterator[bytes]) -> list[bytes]:
    """The next chunks. They come to less than `PORTION_BYTES` only at the end."""
    chunks, size = [], 0
    while size < PORTION_BYTES and (chunk := await anext(body, None)) is not None:
        chunks.append(chunk)
        size += len(chunk)
    return chunks


class ArrivingBody(io.RawIOBase):
    """A body as a file for another thread, which can work on its start while the rest arrives."""

    def __init__(self, start: list[bytes], rest: AsyncIterator[bytes]) -> None:
        self._chunks = deque(memoryview(chunk) for chunk in start)
        self._rest = rest
        self._loop = asyncio.get_running_loop()
        self._fetch()

    def _fetch(self) -> None:
        self._coming = asyncio.run_coroutine_threadsafe(next_portion(self._rest), self._loop)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._chunks:
            self._chunks.extend(map(memoryview, self._coming.result()))
            if not self._chunks:
                return 0
            self._fetch()
        chunk = self._chunks.popleft()
        size = min(len(chunk), len(buffer))
        buffer[:size] = chunk[:size]
        if size < len(chunk):
            self._chunks.appendleft(chunk[size:])
        return size

    def close(self) -> None:
        self._coming.cancel()
        super().close()
