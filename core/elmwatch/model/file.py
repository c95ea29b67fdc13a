"""The bundle's file: safetensors, with one JSON document in its header. Reading it runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from elmwatch.errors import InputError
from elmwatch.saving import replacing

FORMAT_VERSION = 1
MAX_BYTES = 256 << 20

_KEY = "elmwatch"  # the only one, as safetensors writes several in an order that varies


def write_parts(path: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Arrays are stored as their bytes, since safetensors has no records."""
    raw = {name: np.ascontiguousarray(array).view(np.uint8) for name, array in arrays.items()}
    checksum = _checksum(description, raw)
    header = {"format_version": FORMAT_VERSION, "sha256": checksum, "bundle": description}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(raw, {_KEY: json.dumps(header)}))


def read_parts(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if path.stat().st_size > MAX_BYTES:
        raise damaged(path, f"it is larger than {MAX_BYTES >> 20} MiB")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            version = int(header["format_version"])
            if version == FORMAT_VERSION:
                raw = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                intact = header["sha256"] == _checksum(header["bundle"], raw)
    except OSError:
        raise
    except Exception:  # whatever a stranger's bytes can make the two parsers raise
        raise damaged(path, "it is another kind of file, or was cut short") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has bundle format {version}, and this elmwatch reads format "
            f"{FORMAT_VERSION}. Upgrade elmwatch, or train the bundle again with this version."
        )
    if version < FORMAT_VERSION or not intact:
        raise damaged(path, "its content does not match its checksum")
    return header["bundle"], raw


def damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path} is not a usable bundle: {fault}. Copy or train it again.")


def _checksum(description: dict[str, Any], raw: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(description, allow_nan=False).encode())
    for name in sorted(raw):
        digest.update(raw[name].data)
    return digest.hexdigest()
