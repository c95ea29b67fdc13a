"""The hierarchical ELM paper's protocol: each attack against as many benign rows of a test part.

It shows `--recipe paper` with AOA and with HBA, a forest as a yardstick, and the whole hierarchy.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from elmwatch_trainer.cards import table
from elmwatch_trainer.labelled import Labelled, read_labelled
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.paper.recipe import against_benign
from elmwatch_trainer.splitting import number_classes, places_in_class
from elmwatch_trainer.tables import TEST_SHARE
from elmwatch_trainer.training import train_bundle, verdicts_of

PAPER = {  # the file, and the paper's mean accuracy with AOA and with HBA
    "CICIDS2017": ("cicids2017.parquet", 0.9963, 0.9774),
    "UNSW-NB15": ("unsw-nb15-49-columns.parquet", 0.9893, 0.9865),
}
MODELS = ("aoa", "hba", "forest")
COUNTED_ROWS = 100
WHOLE = {
    "accuracy": "accuracy",
    "detection_rate": "attacks flagged",
    "false_alarm_rate": "false alarms",
}


def measure(rows: Labelled, seed: int) -> Iterator[tuple[str, str, float]]:
    """(attack or score of the hierarchy, model, value), all on rows that training never saw."""
    classes, labels = number_classes(rows.labels)
    is_test = places_in_class(labels, seed) < TEST_SHARE
    random = np.random.default_rng(seed)
    subsets = {
        name: [against_benign(labels, attack, part, random) for part in (~is_test, is_test)]
        for attack, name in enumerate(classes[1:], start=1)
    }
    for tuner in ("aoa", "hba"):
        training = rows.inputs[:, ~is_test], rows.labels[~is_test], rows.columns
        options = Options("paper", seed, tune=tuner)
        bundle = train_bundle(*training, options, categories=rows.categories)
        for index, node in enumerate(bundle.nodes):
            _, test = subsets[node.attack_type]
            fires = bundle.scores(rows.inputs[:, test])[index] > node.threshold
            yield node.attack_type, tuner, np.mean(fires == (labels[test] > 0))
        verdicts = verdicts_of(bundle, rows.inputs[:, is_test], classes)
        summary = summarise(classes, labels[is_test], verdicts)
        yield from ((score, tuner, summary[score]) for score in WHOLE)

    for name, (train, test) in subsets.items():
        known, unseen = (bundle.encoding.encode(rows.inputs[:, i]).T for i in (train, test))
        forest = RandomForestClassifier(100, random_state=seed).fit(known, labels[train])
        yield name, "forest", forest.score(unseen, labels[test])


def lines(rows: Labelled, seeds: list[int]) -> Iterator[list[str]]:
    values = defaultdict(list)
    for seed in seeds:
        for name, model, value in measure(rows, seed):
            values[name, model].append(value)

    def means(*names: str, models: tuple[str, ...] = MODELS) -> list[str]:
        return [f"{np.mean([values[name, model] for name in names]):.2%}" for model in models]

    classes, labels = number_classes(rows.labels)
    sizes = dict(zip(classes[1:], np.bincount(labels)[1:], strict=True))
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        yield [name, f"{sizes[name]:,}", *means(name)]
    for score, words in WHOLE.items():
        yield [f"Whole hierarchy: {words}", "", *means(score, models=MODELS[:2]), ""]
    counted = [name for name in sizes if sizes[name] >= COUNTED_ROWS]
    for seed, row in enumerate(np.mean([[values[n, m] for m in MODELS] for n in counted], 0).T):
        yield [f"Mean with seed {seeds[seed]}", "", *(f"{value:.2%}" for value in row)]
    yield [f"Mean of the {len(counted)} with {COUNTED_ROWS} rows or more", "", *means(*counted)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper_nodes", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    for name, (file, *published) in PAPER.items():
        ours = lines(read_labelled([arguments.data / "tables" / file]), arguments.seeds)
        theirs = ["The paper's mean", "", *(f"{value:.2%}" for value in published), ""]
        print(
            table([[name, "Rows", "AOA", "HBA", "Forest"], *ours, theirs]), end="\n\n", flush=True
        )


if __name__ == "__main__":
    main()
