"""elmwatch detect"""

import json
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    eve = "eve"


def detect(
    files: Annotated[list[str], Argument(help="Captures or flow logs; - is standard input.")],
    model: Annotated[
        str | None, Option(help="A shipped model or a bundle. Default: live, or records for logs.")
    ] = None,
    format: Annotated[Format, Option(help="eve is a JSON line for each incident.")] = Format.table,
) -> None:
    """Find and name the attacks in captures or flow logs."""
    from elmwatch.detection import detect

    incidents = detect(files, model)
    if format == Format.table:
        from elmwatch_cli.printing import print_incidents

        print_incidents(incidents)
        return
    from elmwatch.incidents.eve import eve_alert

    for incident in incidents:
        print(json.dumps(eve_alert(incident), separators=(",", ":")))
