"""Writing a file so that a failed or interrupted run leaves the old one as it was."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elmwatch.errors import InputError


def check_output(path: Path, *inputs: Path) -> None:
    """Refuses, before any work is done, an output that cannot or must not be written."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also an input. Name another output.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary name to write to, which becomes `path` if the block succeeds."""
    check_output(path)
    if path.exists() and not path.is_file():  # a device or a pipe, which renaming would destroy
        yield path
        return
    path = path.resolve()  # a link stays a link
    temporary = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
