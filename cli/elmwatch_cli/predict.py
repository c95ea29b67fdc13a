import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from elmwatch.saving import check_output, replacing


def predict(
    table: Annotated[
        str,
        typer.Argument(help="A flow table or log, plain or gzipped, or - for standard input."),
    ],
    model: Annotated[
        str | None,
        typer.Option(help="A shipped name or a path. By default, the one that fits the rows."),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .csv, .csv.gz or .parquet file, or - for CSV here."),
    ] = Path("-"),
) -> None:
    """Give a verdict for each row of a table, in order."""
    from elmwatch.prediction import Predictor
    from elmwatch.prediction.routing import fitting_names
    from elmwatch.tables.reading import open_table

    if output != Path("-"):
        check_output(output, Path("/dev/stdin" if table == "-" else table), Path(model or table))
    rows = open_table(table)
    prediction = Predictor().predict_table(rows, model, incidents=False)
    verdicts, suffix = prediction.frame(), output.suffix.lower()
    if output == Path("-"):
        verdicts.write_csv(sys.stdout.buffer)
    elif suffix in (".parquet", ".pq"):
        with replacing(output) as temporary:
            verdicts.write_parquet(temporary)
    else:
        with replacing(output) as temporary:
            compression: Literal["gzip", "uncompressed"] = (
                "gzip" if suffix == ".gz" else "uncompressed"
            )
            verdicts.write_csv(temporary, compression=compression, check_extension=False)

    flagged = int((prediction.nodes >= 0).sum())
    summary = f"The model {prediction.model} flagged {flagged:,} of {verdicts.height:,} rows."
    if model is None and (others := fitting_names(rows.header)[1:]):
        summary += f" For the data set's own classes, give --model {others[0]}."
    print(summary, file=sys.stderr)
