"""Alerts as HTTP posts. The URL often holds a secret, so no message here names it."""

import logging
from typing import Any

import httpx
from pydantic import HttpUrl, ValidationError

from elmwatch.errors import InputError
from elmwatch_service.outputs.follower import RefusedError

TIMEOUT_SECONDS = 10
# These fault the alert itself, which would hold up all later ones if it were tried again. Other
# statuses, 401 and 404 among them, fault the receiver or the settings, and alerts wait for the fix.
REFUSALS = {400, 409, 413, 422}


class Webhook:
    def __init__(self, url: str) -> None:
        try:
            self._url = str(HttpUrl(url))
        except ValidationError:
            raise InputError("webhook_url is not a URL. Write https://HOST/PATH.") from None
        self._client = httpx.Client(timeout=TIMEOUT_SECONDS)
        logging.getLogger("httpx").setLevel(logging.WARNING)  # below that, it logs every URL

    def send(self, alert: dict[str, Any]) -> None:
        headers = {"Idempotency-Key": str(alert["flow_id"])}
        # Streamed, so that the answer's body is never read, however large it is.
        with self._client.stream("POST", self._url, json=alert, headers=headers) as response:
            if not response.is_success:
                failure = RefusedError if response.status_code in REFUSALS else ConnectionError
                raise failure(f"the receiver answered with status {response.status_code}")

    def close(self) -> None:
        self._client.close()
