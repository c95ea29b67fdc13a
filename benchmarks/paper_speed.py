"""`--recipe paper` at its full budget, beside an estimate of refitting for every candidate.

Ours is the whole training, with reading and selection. The estimate is of the tuning alone: a
sample of the widths that each node's search really tried, each refitted once and timed.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, print_table
from elmwatch_trainer.options import Options
from elmwatch_trainer.paper.nested import NestedElms
from elmwatch_trainer.paper.recipe import Candidates
from elmwatch_trainer.paper.sigmoids import draw_sigmoids
from elmwatch_trainer.selection import Rows
from elmwatch_trainer.tables import train_on_tables


def refit_seconds(train: Rows, validation: Rows, width: int, random: np.random.Generator) -> float:
    """By Cholesky, which is several times quicker than the paper's pseudo-inverse."""
    started = time.process_time()
    layer = draw_sigmoids(train.inputs, width, random)
    NestedElms(layer, train).output_weights(width) @ layer.outputs(validation.inputs.T)
    return time.process_time() - started


def measure(path: Path, samples: int) -> Row:
    tried, subsets, width = defaultdict(list), {}, Candidates.width

    def noted_width(node: Candidates, position: np.ndarray) -> int:
        subsets[node.attack_type] = node.train, node.validation
        tried[node.attack_type].append(width(node, position))
        return tried[node.attack_type][-1]

    started = time.process_time()
    with patch.object(Candidates, "width", noted_width):
        train_on_tables([path], None, Options("paper"))
    ours = time.process_time() - started

    random, theirs = np.random.default_rng(0), 0.0
    with threadpool_limits(1):
        for name, widths in sorted(tried.items()):
            sample = random.choice(widths, samples)
            seconds = [refit_seconds(*subsets[name], each, random) for each in sample]
            theirs += len(widths) * float(np.mean(seconds))
    peer = f"refitting, from {samples * len(tried)} timed candidates"
    return Row(f"Paper recipe on {path.name}", ours, peer, theirs, "CPU s", times_better=100)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper_speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--samples", type=int, default=3, help="candidates timed for each node")
    arguments = parser.parse_args()
    print_table([measure(arguments.data / "tables" / "cicids2017.parquet", arguments.samples)])


if __name__ == "__main__":
    main()
