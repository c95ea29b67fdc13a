"""`elmwatch serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elmwatch.errors import InputError

if TYPE_CHECKING:
    from elmwatch_service.service import Service


def _flag(metavar: str, meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=meaning, show_default=False)


def serve(
    interface: Annotated[str | None, _flag("NAME", "Watch this network interface.")] = None,
    filter: Annotated[str | None, _flag("BPF", "Capture only what this filter passes.")] = None,
    capture: Annotated[str | None, _flag("ring|scapy", "The capture back end.")] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Play a sample capture into a temporary store.")
    ] = False,
    model: Annotated[str | None, _flag("NAME|PATH", "The bundle to use. Default: live.")] = None,
    host: Annotated[
        str | None, _flag("ADDRESS", "Default: 127.0.0.1. Off loopback, requests need a token.")
    ] = None,
    port: Annotated[int | None, _flag("NUMBER", "Default: 8000.")] = None,
    data_dir: Annotated[
        Path | None, _flag("FOLDER", "Holds the store. Default: ~/.local/state/elmwatch.")
    ] = None,
    ssl_certfile: Annotated[Path | None, _flag("FILE", "Serve TLS with this certificate.")] = None,
    ssl_keyfile: Annotated[Path | None, _flag("FILE", "The certificate's key.")] = None,
    eve_file: Annotated[Path | None, _flag("FILE", "Append incidents as EVE alerts.")] = None,
    syslog: Annotated[str | None, _flag("URL", "Send incidents to syslog.")] = None,
    webhook_url: Annotated[str | None, _flag("URL", "Post incidents to this address.")] = None,
    blocking: Annotated[str | None, _flag("off|dry-run|on", "Block proven attackers.")] = None,
    nats_url: Annotated[str | None, _flag("URL", "Join a fleet through this broker.")] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", envvar="ELMWATCH_CONFIG", help="A TOML file of settings."),
    ] = None,
    others: Annotated[
        list[str] | None, _flag("KEY=VALUE", "Any other setting. May be repeated.", "--set")
    ] = None,
) -> None:
    """Run the REST service and console, with a live sensor if given an interface."""
    flags = {key: value for key, value in locals().items() if key not in ("config", "others")}
    given = {key: value for key, value in flags.items() if value is not None and value is not False}

    from elmwatch_service.settings import load_settings

    settings = load_settings(dict(map(_key_and_value, others or [])) | given, config)

    from elmwatch_service import server

    server.serve(settings, _announce)


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, and {text!r} has no value.")
    return key.replace("-", "_"), value


def _announce(service: "Service", url: str, has_stored_token: bool) -> None:
    settings = service.settings
    if settings.demo:
        from elmwatch_cli.printing import print_incidents

        print_incidents(service.store.raised_after(0))
    lines = {"Console": f"{url}/", "API": f"{url}/docs"}
    if settings.interface:
        lines["Watching"] = f"{settings.interface}, with the model {service.models.active.name}"
    if has_stored_token:
        lines["Token"] = f"in {settings.data_dir / 'token'}"
    print(*(f"{name:9}{text}" for name, text in lines.items()), sep="\n")
    print("Press Ctrl+C to stop.", flush=True)
