import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from elmwatch.saving import check_output, replacing

if TYPE_CHECKING:
    from elmwatch_trainer.comparison import Comparison


def compare(
    tables: Annotated[list[Path], typer.Argument(help="Labelled tables of one kind.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The HTML report, with convergence curves.")
    ] = Path("elmwatch-comparison.html"),
    label: Annotated[str | None, typer.Option(help="The column that holds the classes.")] = None,
    select: Annotated[
        list[str] | None,
        typer.Option(help="Optimisers, between commas. Without it: BLOEO, its rivals and random."),
    ] = None,
    fitness: Annotated[
        Literal["knn", "elm"], typer.Option(help="The classifier that rates a set of features.")
    ] = "knn",
    runs: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each selector.")] = 10,
    agents: Annotated[int, typer.Option(min=4, max=10_000, help="Agents in a search.")] = 20,
    iterations: Annotated[int, typer.Option(min=1, help="Iterations of a search.")] = 100,
    rows: Annotated[int, typer.Option(min=20, help="Rows that a search samples.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first run.")] = 0,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the runs over this Dask cluster.")
    ] = None,
) -> None:
    """Compare the feature selectors over repeated runs, at equal budgets."""
    from elmwatch_trainer import jobs
    from elmwatch_trainer.comparison import SELECTORS, compare_selectors
    from elmwatch_trainer.labelled import read_labelled
    from elmwatch_trainer.reports import comparison_report
    from elmwatch_trainer.selection import Search

    check_output(output, *tables)
    names = ",".join(select or ()).lower().replace(",", " ").split() or SELECTORS
    search = Search(fitness=fitness, agents=agents, iterations=iterations, rows=rows)
    with jobs.scheduler(scheduler):
        comparison = compare_selectors(read_labelled(tables, label), names, search, runs, seed)
    _print(comparison)
    page = comparison_report(comparison, ", ".join(table.name for table in tables))
    with replacing(output) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
    print(f"The curves are in {output}.", file=sys.stderr)


def _print(comparison: "Comparison") -> None:
    line = "{:<9}{:>15}{:>9}{:>10}{:>19}{:>19}".format
    header = "Friedman rank", "Fitness", "Features", "Searched accuracy", "Held-out accuracy"
    print(line("Selector", *header))
    for each in comparison.standings:
        search = f"{each.rank:.2f}", f"{each.fitness:.4f}", f"{each.features:.1f}"
        accuracies = f"{each.searched_accuracy:.2%}", f"{each.held_out['accuracy']:.2%}"
        print(line(each.optimiser, *search, *accuracies))
    unselected = f"{comparison.features:.1f}", "", f"{comparison.unselected['accuracy']:.2%}"
    print(line("none", "", "", *unselected))
    print(comparison.verdict)
