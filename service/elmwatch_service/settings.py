"""Settings: flags come first, then ELMWATCH_* variables, then one TOML file."""

import json
import os
import socket
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from elmwatch.errors import InputError
from elmwatch_service.folder import SHORTEST_TOKEN
from elmwatch_service.store.incidents import DEFAULT_KEEP

PREFIX = "ELMWATCH_"
MEBIBYTE = 1 << 20


def _split_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _parse_json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "elmwatch"


UserPath = Annotated[Path, BeforeValidator(lambda path: Path(str(path)).expanduser())]


class Settings(BaseSettings):
    """Each field is described in docs/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", frozen=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    token: SecretStr | None = Field(None, min_length=SHORTEST_TOKEN)
    ssl_certfile: UserPath | None = None
    ssl_keyfile: UserPath | None = None
    data_dir: UserPath = Field(default_factory=_default_data_dir)
    keep_incidents: int = Field(DEFAULT_KEEP, ge=1)

    interface: str | None = None
    filter: str | None = None
    capture: Literal["ring", "scapy"] | None = None
    model: str | None = None
    sensor_name: str = Field(default_factory=socket.gethostname, min_length=1, max_length=255)
    demo: bool = False

    max_capture_bytes: int = Field(2048 * MEBIBYTE, ge=1)
    max_capture_seconds: float = Field(300, gt=0, le=86400)
    max_table_bytes: int = Field(256 * MEBIBYTE, ge=1)
    max_rows: int = Field(1_000_000, ge=1)

    eve_file: UserPath | None = None
    syslog: str | None = None
    webhook_url: SecretStr | None = None

    blocking: Literal["off", "dry-run", "on"] = "off"
    block_seconds: int = Field(600, ge=1, le=30 * 86400)
    allowlist: Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(_split_commas)] = []

    fleet_role: Literal["sensor", "centre"] = "sensor"
    nats_url: SecretStr | None = None
    nats_options: Annotated[dict[str, Any], NoDecode, BeforeValidator(_parse_json)] = Field(
        {}, repr=False
    )
    nats_ca_file: UserPath | None = None
    nats_cert_file: UserPath | None = None
    nats_key_file: UserPath | None = None
    heartbeat_seconds: float = Field(10, gt=0)

    def for_demo(self) -> "Settings":
        """Keeps how the service is reached and its limits. All else is back at its default: off."""
        kept = ("host", "port", "token", "ssl_", "data_dir", "model", "sensor_name", "demo", "max_")
        values: dict[str, Any] = {key: value for key, value in self if key.startswith(kept)}
        return Settings.model_construct(**values)


def load_settings(flags: dict[str, Any], config: Path | None = None) -> Settings:
    from_file = _read_toml(config) if config else {}
    variables = {name[len(PREFIX) :].lower() for name in os.environ if name.startswith(PREFIX)}
    _refuse_unknown(from_file, f"in {config}")
    _refuse_unknown(variables - {"config"}, f"among the {PREFIX}* variables")
    _refuse_unknown(flags, "on the command line")
    try:
        return Settings(**from_file | EnvSettingsSource(Settings)() | flags)
    except ValidationError as error:
        first = error.errors()[0]  # its value is left out, as it may be a secret
        raise InputError(f"The setting {first['loc'][0]} is wrong: {first['msg']}.") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _refuse_unknown(names: Iterable[str], where: str) -> None:
    for key in names:
        if key not in Settings.model_fields:
            close = get_close_matches(key, Settings.model_fields, n=1)
            remedy = f"Did you mean {close[0]}?" if close else "docs/settings.md lists them all."
            raise InputError(f"Unknown setting {key!r} {where}. {remedy}")
