"""Asks the service in this container whether it is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

host, port = os.environ["ELMWATCH_HOST"], int(os.environ["ELMWATCH_PORT"])
host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)

if os.environ.get("ELMWATCH_SSL_CERTFILE"):
    # The certificate is for the service's public name, and nothing secret is sent.
    connection = HTTPSConnection(host, port, context=ssl._create_unverified_context())
else:
    connection = HTTPConnection(host, port)
connection.request("GET", "/readyz")
answer = connection.getresponse()
print(answer.read().decode())
sys.exit(answer.status != 200)
