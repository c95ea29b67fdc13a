"""The connection to the broker, on an event loop of its own, made again whenever it is lost."""

import asyncio
import inspect
import ssl
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from anyio import CancelScope
from anyio.from_thread import start_blocking_portal
from nats import NATS
from nats.js import JetStreamContext
from nats.js.errors import NotFoundError

from elmwatch.errors import InputError
from elmwatch_service.fleet.messages import STREAMS
from elmwatch_service.outputs.follower import Outage
from elmwatch_service.settings import Settings
from elmwatch_service.store import StoreError

REMEDY = "Check nats_url and the credentials, and that nats-server runs there with --jetstream"


class Link(ABC):
    def __init__(self, settings: Settings) -> None:
        self.outage = Outage("fleet")
        self.jetstream: JetStreamContext | None = None
        self.closed = asyncio.Event()
        self._options = _connect_options(settings)

    @abstractmethod
    async def work(self, jetstream: JetStreamContext) -> None:
        """Runs for as long as the connection lasts."""

    def counts(self) -> dict[str, int]:
        return {"connected": int(self.jetstream is not None)}

    def problem(self) -> str | None:
        return self.outage.problem

    @contextmanager
    def running(self) -> Iterator[None]:
        with start_blocking_portal() as self.portal:
            task = self.portal.start_task_soon(self._stay_connected)
            try:
                yield
            finally:
                task.cancel()

    async def _on_close(self) -> None:
        self.closed.set()

    async def _stay_connected(self) -> None:
        # Not the client's own reconnection: a broker that returns may have lost the stream.
        while True:
            client = NATS()
            try:
                await client.connect(**self._options, closed_cb=self._on_close)
                self.closed.clear()
                self.jetstream = await _open_streams(client)
                await self.work(self.jetstream)
            except StoreError as error:
                self.outage.note(error)
            except Exception as error:
                cause = client.last_error or error
                cause_text = str(cause) or type(cause).__name__
                self.outage.note(OSError(f"The broker cannot be used ({cause_text}). {REMEDY}"))
            finally:
                self.jetstream = None
                with CancelScope(shield=True), suppress(Exception):
                    await asyncio.wait_for(client.close(), 1)
            await asyncio.sleep(self.outage.retry_seconds)


async def _open_streams(client: NATS) -> JetStreamContext:
    jetstream = client.jetstream()
    for name, (subjects, limits) in STREAMS.items():
        try:
            await jetstream.stream_info(name)
        except NotFoundError:
            await jetstream.add_stream(name=name, subjects=[subjects], **limits)
    return jetstream


async def _ignore(error: Exception) -> None:
    """The client's default logs a traceback for each attempt. We log its last error, once."""


def _connect_options(settings: Settings) -> dict[str, Any]:
    assert settings.nats_url
    if unknown := settings.nats_options.keys() - inspect.signature(NATS.connect).parameters:
        raise InputError(
            f"nats_options has {', '.join(sorted(unknown))}, which the NATS client does not know. "
            "Use the names of nats.connect()'s arguments."
        )
    return settings.nats_options | {
        "servers": [url.strip() for url in settings.nats_url.get_secret_value().split(",")],
        "name": f"elmwatch {settings.sensor_name}",
        "tls": _tls_context(settings),
        "error_cb": _ignore,
        "allow_reconnect": False,
        "max_reconnect_attempts": 1,
        "reconnect_time_wait": 0,
    }


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.nats_ca_file or settings.nats_cert_file):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.nats_ca_file)
        if settings.nats_cert_file:
            context.load_cert_chain(settings.nats_cert_file, settings.nats_key_file)
    except OSError as error:
        raise InputError(
            f"The fleet's TLS files cannot be loaded ({error}). "
            "nats_ca_file, nats_cert_file and nats_key_file must name readable PEM files."
        ) from error
    return context
