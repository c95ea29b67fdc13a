import gzip
import signal
import sys
from pathlib import Path
from typing import IO, Annotated, Literal, cast

import typer

from elmwatch.errors import InputError
from elmwatch.meter import MAX_FLOWS
from elmwatch.saving import check_output, replacing


def flows(
    captures: Annotated[
        list[str],
        typer.Argument(help="pcap or pcapng files, read as one stream, or - for standard input."),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .csv, .csv.gz or .parquet file, or - for CSV here."),
    ] = Path("-"),
    dialect: Annotated[
        Literal["corrected", "cicids2017"],
        typer.Option(help="Today's corrected meter, or the one behind the CICIDS2017 tables."),
    ] = "corrected",
    max_flows: Annotated[
        int,
        typer.Option(min=1, max=1 << 26, help="Most flows to hold at once, at 530 bytes each."),
    ] = MAX_FLOWS,
) -> None:
    """Write CICFlowMeter's features for each flow in a capture."""
    from elmwatch.capture.files import is_capture
    from elmwatch.meter.export import FlowExport

    export = FlowExport(captures, dialect, max_flows)
    if output == Path("-"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
        return export.write_csv(sys.stdout.buffer)
    check_output(output, *map(Path, captures))
    if output.is_file() and is_capture(output):  # as after `-o *.pcap`
        raise InputError(f"{output} is a capture, and would be lost. Name another output.")
    suffix = output.suffix.lower()
    with replacing(output) as temporary:
        if suffix in (".parquet", ".pq"):
            return export.write_parquet(temporary)
        with gzip.open(temporary, "wb", 1) if suffix == ".gz" else temporary.open("wb") as file:
            export.write_csv(cast(IO[bytes], file))
