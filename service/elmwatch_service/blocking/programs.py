"""Running nft and ip, which both speak JSON."""

import os
import shutil
import subprocess
from typing import Any

import orjson

PACKAGES = {"nft": "nftables", "ip": "iproute2"}
TIMEOUT_SECONDS = 20


class BlockingError(OSError):
    """The firewall or the host's network settings cannot be read or changed."""


def run(program: str, *arguments: str, given: Any = None) -> Any:
    # A service's PATH often lacks the folders of administrators' programs.
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")
    if not path:
        raise BlockingError(f"{program} is missing. Install the {PACKAGES[program]} package.")
    try:
        done = subprocess.run(
            [path, "-j", *arguments],
            input=orjson.dumps(given),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            env=os.environ | {"LC_ALL": "C"},
        )
    except subprocess.TimeoutExpired as error:
        raise BlockingError(f"{program} did not answer in {TIMEOUT_SECONDS} s.") from error
    if b"not permitted" in done.stderr:
        raise BlockingError(
            f"{program} needs CAP_NET_ADMIN. Give it to elmwatch as an ambient capability, "
            "or run as root."
        )
    if done.returncode:
        raise BlockingError(f"{program} failed: {' '.join(done.stderr.decode().split())}")
    return orjson.loads(done.stdout or "null")
