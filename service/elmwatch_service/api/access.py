"""Who may ask.

With a token, whoever sends it. A browser never adds it by itself, so other sites' pages lack it.
Without one we listen on loopback, where the danger is a page in the user's own browser: it can
send requests here, and read the answers if it points its own domain name at 127.0.0.1.
"""

import re
from hmac import compare_digest

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from elmwatch_service.api.common import problem

HEALTH_ROUTES = ("/healthz", "/readyz")
_LOOPBACK = re.compile(rb"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)


class Access:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], dict(scope["headers"])
        if path in HEALTH_ROUTES:
            return None
        is_console = path == "/" or path.startswith("/console/")  # fixed files, with the sign-in

        if self._token:
            scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
            if is_console or (scheme.lower() == b"bearer" and compare_digest(offered, self._token)):
                return None
            advice = "Send the service's token in the header `Authorization: Bearer TOKEN`."
            return problem(401, advice, {"WWW-Authenticate": "Bearer"})

        host = headers.get(b"host", b"")
        if not _LOOPBACK.fullmatch(host):
            advice = "Without a token the service answers only as localhost. Set `token`."
            return problem(403, advice)
        own_origin = scope["scheme"].encode() + b"://" + host
        is_own = headers.get(b"origin", own_origin) == own_origin
        site = headers.get(b"sec-fetch-site", b"none")
        if is_console or (is_own and site in (b"none", b"same-origin")):
            return None
        return problem(403, "Requests from another site's pages are refused.")
