"""Alerts as lines of a file, like Suricata's eve.json."""

import os
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any

import orjson

from elmwatch.errors import InputError


class EveFile:
    """The file is opened anew for each alert, so logrotate needs to send no signal."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._open().close()
        except OSError as error:
            raise InputError(
                f"The EVE file {path} cannot be written ({error.strerror}). "
                "Set eve_file to a file in a folder that this user may write to."
            ) from error

    def _open(self) -> FileIO:
        return FileIO(self._path, "a", opener=partial(os.open, mode=0o640))

    def send(self, alert: dict[str, Any]) -> None:
        line = orjson.dumps(alert, option=orjson.OPT_APPEND_NEWLINE)
        with self._open() as file:
            written = file.write(line)
            if written < len(line):
                file.truncate(file.tell() - written)  # half a line would spoil the next one too
                raise OSError(f"there is no room left for {self._path}")
