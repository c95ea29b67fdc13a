from dataclasses import replace

import numpy as np
import pytest

from elmwatch_trainer.comparison import compare_selectors
from elmwatch_trainer.labelled import read_labelled
from elmwatch_trainer.selection import Search


def test_ranks_follow_fitness_and_all_start_level(table):
    search = Search(agents=4, iterations=15, rows=200, size_penalty=0.2)
    rows = read_labelled([table], "label")
    comparison = compare_selectors(rows, ["random", "bgwo", "bloeo"], search, runs=4)
    best, _, worst = comparison.standings
    assert best.rank < worst.rank and best.fitness < worst.fitness
    assert sum(each.rank for each in comparison.standings) == pytest.approx(1 + 2 + 3)
    assert len({each.curve[0] for each in comparison.standings}) == 1
    assert best.chosen["ports"] == 4 and best.features < comparison.features == 7
    assert 0 < comparison.p_value <= 1


def test_luck_on_the_searched_rows_does_not_reach_the_held_out_score(table):
    rows = read_labelled([table], "label")
    coin = np.random.default_rng(0).choice(["benign", "flood"], len(rows.labels))
    comparison = compare_selectors(replace(rows, labels=coin), ["random"], Search(rows=40), runs=3)
    [standing] = comparison.standings
    assert standing.searched_accuracy > 0.62
    assert standing.held_out["accuracy"] == pytest.approx(0.5, abs=0.05)
    assert comparison.p_value is None


def test_the_command_prints_ranks_and_writes_a_curve_for_each(run, table, tmp_path):
    page = tmp_path / "page.html"
    small = "--runs", 3, "--iterations", 3, "--rows", 100, "--fitness", "elm"
    done = run("compare", table, "--select", "BLOEO, de", "--select", "hho", "-o", page, *small)
    assert done.returncode == 0, done.stderr
    assert {line.split()[0] for line in done.stdout.splitlines()[1:4]} == {"bloeo", "de", "hho"}
    assert page.read_text(encoding="utf-8").count("<polyline") == 3


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (100, ["--select", "pso"], "'pso' is not an optimiser"),
        (100, ["-o", "few.csv"], "also an input"),
        (12, [], "10 or more benign rows"),
    ],
)
def test_bad_input_gets_one_line(run, flows, tmp_path, rows, options, cause):
    flows[:rows].write_csv(tmp_path / "few.csv")
    done = run("compare", "few.csv", *options, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["few.csv"]
