"""Runs the service under uvicorn until it is told to stop."""

import logging
import signal
import socket
import sys
from asyncio import CancelledError
from collections.abc import Callable
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from elmwatch.errors import InputError
from elmwatch_service.api.app import create_app
from elmwatch_service.folder import stored_token
from elmwatch_service.service import Service, open_service
from elmwatch_service.settings import Settings

GRACE_SECONDS = 2  # for requests that are under way when the signal comes


def serve(settings: Settings, announce: Callable[[Service, str, bool], None]) -> None:
    """`announce` gets the started service, its URL, and whether the data folder has its token."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # log rotation sends it, and needs no answer
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    _keep_small_buffers()
    with _listen(settings.host, settings.port) as listener, open_service(settings) as service:
        host, port = listener.getsockname()[:2]
        token = settings.token.get_secret_value() if settings.token else None
        needs_stored_token = not token and not ip_address(host).is_loopback
        if needs_stored_token:
            token = stored_token(settings.data_dir)
        server = uvicorn.Server(_configure(settings, create_app(service, token)))
        # uvicorn raises the signal again when it is done, which must not cut our own ending short.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        announce(service, _url(host, port, server.config.is_ssl), needs_stored_token)
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
        server.run([listener])


def _keep_small_buffers() -> None:
    """glibc reuses freed blocks up to the largest that it has seen freed, and gives the rest back.

    Fresh pages for each chunk of a body would make receiving it about three times as costly.
    """
    bytes(12 << 20)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A request that was cut off as we stop is worth no traceback."""
    return not (record.exc_info and record.exc_info[0] is CancelledError)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None


def _configure(settings: Settings, app: ASGIApp) -> uvicorn.Config:
    if settings.ssl_keyfile and not settings.ssl_certfile:
        raise InputError("--ssl-keyfile needs --ssl-certfile as well.")
    config = uvicorn.Config(
        app,
        ssl_certfile=settings.ssl_certfile,
        ssl_keyfile=settings.ssl_keyfile,
        timeout_graceful_shutdown=GRACE_SECONDS,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(
            f"Cannot use the certificate {settings.ssl_certfile} ({error}). "
            "Give --ssl-certfile and --ssl-keyfile a matching pair of PEM files."
        ) from None
    return config


def _url(host: str, port: int, is_secure: bool) -> str:
    if ip_address(host).is_unspecified:
        host = "127.0.0.1"
    return f"{'https' if is_secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
