import sys
from pathlib import Path
from typing import Annotated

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
    if output == Path("-"):
        prediction.write_csv(sys.stdout.buffer)
    else:
        with replacing(output) as temporary:
            if output.suffix.lower() in (".parquet", ".pq"):
                prediction.frame().write_parquet(temporary)
            else:
                prediction.write_csv(temporary, gzipped=output.suffix.lower() == ".gz")

    flagged, total = (prediction.nodes >= 0).sum(), len(prediction.nodes)
    summary = f"The model {prediction.model} flagged {flagged:,} of {total:,} rows."
    if model is None and (others := fitting_names(rows.header)[1:]):
        summary += f" For the data set's own classes, give --model {others[0]}."
    print(summary, file=sys.stderr)
