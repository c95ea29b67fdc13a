"""The data folder, which one service owns at a time."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elmwatch.errors import InputError

SHORTEST_TOKEN = 16


@contextmanager
def owning(folder: Path) -> Iterator[Path]:
    """The kernel releases the lock however the process ends, so none is ever left behind."""
    with _explaining_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("a")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another elmwatch is using the data folder {folder}. "
                "Stop it, or give this one its own --data-dir."
            ) from None
        yield folder


def stored_token(folder: Path) -> str:
    """The token in the folder, made at the first call."""
    path = folder / "token"
    with _explaining_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists() or not path.stat().st_size:
            with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                print(secrets.token_urlsafe(32), file=file)
        token = path.read_text(errors="replace").strip()
    if len(token) < SHORTEST_TOKEN:
        raise InputError(
            f"The token in {path} has under {SHORTEST_TOKEN} characters. "
            "Delete the file to get a new one."
        )
    return token


@contextmanager
def _explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The data folder {folder} cannot be used ({error.strerror}). "
            "Give --data-dir a folder that this user may write to, on a disk with room."
        ) from None
