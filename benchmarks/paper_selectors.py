"""The BLOEO paper's protocol, attack or benign: BLOEO beside its own figures and its rivals."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from elmwatch_trainer.cards import table
from elmwatch_trainer.comparison import SELECTORS, compare_selectors
from elmwatch_trainer.labelled import Labelled, read_labelled
from elmwatch_trainer.optimisers import OPTIMISERS
from elmwatch_trainer.optimisers.equilibrium import LEVY_SCALE, loeo
from elmwatch_trainer.optimisers.levy import levy_steps
from elmwatch_trainer.optimisers.swarm import Swarm, bits
from elmwatch_trainer.selection import Search

PAPER = {  # the file, and BLOEO's published accuracy and number of features
    "NSL-KDD": ("KDDTrain+.txt.gz", 0.958, 14.3),
    "CICIDS2017": ("cicids2017.parquet", 0.945, 18.4),
    "UNSW-NB15": ("unsw-nb15-49-columns.parquet", 0.976, 10.8),
}
PRINTED_SCALE = 0.01
AS_PRINTED = f"bloeo, Lévy scale {PRINTED_SCALE}"


def flipped_share(scale: float) -> float:
    """The share of bits that Eq. 14 flips, from uniform positions, over iterations 1 to 100."""
    random = np.random.default_rng(0)
    swarm = Swarm(lambda _: 0, random.random((10_000, 100)), 1, random)
    moved = swarm.positions + scale * levy_steps(swarm) / np.arange(1, 101)
    return float(np.mean(bits(moved) != bits(swarm.positions)))


def beside_the_paper(rows: Labelled, name: str, sample: int, runs: int) -> list[str]:
    # The paper's 100 iterations each evaluate the agents and their opposites: 200 of ours.
    [ours] = compare_selectors(rows, ["bloeo"], Search(iterations=200, rows=sample), runs).standings
    _, accuracy, features = PAPER[name]
    accuracies = accuracy, ours.searched_accuracy, ours.held_out["accuracy"]
    met = min(accuracies) == accuracy and ours.features <= features
    counts = str(features), f"{ours.features:.1f}"
    return [name, *(f"{each:.1%}" for each in accuracies), *counts, "yes" if met else "no"]


def beside_rivals(rows: Labelled, name: str, sample: int, runs: int) -> str:
    comparison = compare_selectors(rows, [*SELECTORS, AS_PRINTED], Search(rows=sample), runs)
    lines = [[name, "Friedman rank", "Fitness", "Features", "Searched", "Held out"]]
    for each in comparison.standings:
        search = f"{each.rank:.1f}", f"{each.fitness:.4f}", f"{each.features:.1f}"
        accuracies = f"{each.searched_accuracy:.1%}", f"{each.held_out['accuracy']:.1%}"
        lines.append([each.optimiser, *search, *accuracies])
    unselected = f"{comparison.features:.1f}", "", f"{comparison.unselected['accuracy']:.1%}"
    return f"{table([*lines, ['no selection', '', '', *unselected]])}\n\n{comparison.verdict}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper_selectors", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--rows", type=int, default=1000, help="that a search samples")
    parser.add_argument("--runs", type=int, default=10, help="of BLOEO beside the paper")
    parser.add_argument("--rival-runs", type=int, default=5, help="of each selector")
    arguments = parser.parse_args()
    OPTIMISERS[AS_PRINTED] = partial(loeo, levy_scale=PRINTED_SCALE)
    for scale in (PRINTED_SCALE, LEVY_SCALE):
        print(f"Lévy flights at scale {scale} flip {flipped_share(scale):.2%} of bits.\n")
    lines = [["Data", "Paper", "Searched", "Held out", "Paper's features", "Features", "Met"]]
    for name, (file, _, _) in PAPER.items():
        rows = read_labelled([arguments.data / "tables" / file])
        print(
            beside_rivals(rows, name, arguments.rows, arguments.rival_runs), end="\n\n", flush=True
        )
        lines.append(beside_the_paper(rows, name, arguments.rows, arguments.runs))
    print(table(lines))


if __name__ == "__main__":
    main()
