"""Alerts as syslog messages, to a collector or to this host's daemon."""

import socket
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import orjson

from elmwatch.errors import InputError

DEFAULT_PORT = 514
TIMEOUT_SECONDS = 10
LOCAL5 = 21  # the facility that Suricata uses
LEVELS = {1: 2, 2: 4, 3: 5}  # EVE's severity to syslog's critical, warning and notice


class Syslog:
    def __init__(self, address: str) -> None:
        try:
            self._url = urlsplit(address)
            self._collector = self._url.hostname or "", self._url.port or DEFAULT_PORT
            places = {"udp": self._url.hostname, "tcp": self._url.hostname, "unix": self._url.path}
            if not places.get(self._url.scheme):
                raise ValueError(address)
        except ValueError as error:
            raise InputError(
                f"syslog is {address!r}, which is not an address. "
                "Write udp://HOST:PORT, tcp://HOST:PORT or unix:///dev/log."
            ) from error

    def send(self, alert: dict[str, Any]) -> None:
        priority = 8 * LOCAL5 + LEVELS[alert["alert"]["severity"]]
        ending = b"\n" if self._url.scheme == "tcp" else b""
        # Syslog has no acknowledgements. A kept connection would swallow the first alert after the
        # collector went away; a new one fails, and the alert is tried again.
        with self._connect() as connection:
            connection.sendall(
                f"<{priority}>{self._header()}".encode() + orjson.dumps(alert) + ending
            )

    def _header(self) -> str:
        if self._url.scheme == "unix":
            return (
                "elmwatch: "  # journald does not read RFC 5424, and adds the time and host itself
            )
        return f"1 {datetime.now(UTC).isoformat()} {socket.gethostname()} elmwatch - - - "

    def _connect(self) -> socket.socket:
        if self._url.scheme == "tcp":
            return socket.create_connection(self._collector, TIMEOUT_SECONDS)
        if self._url.scheme == "unix":
            return _datagram_socket(socket.AF_UNIX, self._url.path)
        family, *_, address = socket.getaddrinfo(*self._collector, type=socket.SOCK_DGRAM)[0]
        return _datagram_socket(family, address)


def _datagram_socket(family: int, address: Any) -> socket.socket:
    connection = socket.socket(family, socket.SOCK_DGRAM)
    connection.settimeout(TIMEOUT_SECONDS)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection
