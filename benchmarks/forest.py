"""The default hierarchy beside a random forest and LightGBM: scores, training and scoring time.

Times are CPU seconds of this process over all its threads, so they compare core for core.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from joblib import Memory
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from benchmarks.timing import CACHE, Row, print_table
from elmwatch.model.encoding import FEATURE, Encoding
from elmwatch.tables import labelled as tables
from elmwatch_trainer.cards import table
from elmwatch_trainer.labelled import Labelled, read_labelled
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.preprocessing import fit_encoding
from elmwatch_trainer.splitting import number_classes, places_in_class
from elmwatch_trainer.training import train_bundle, verdicts_of

TEST_SHARE = 0.3
COUNTED_ROWS = 100  # smaller classes are learned, but are not in the macro-F1
FILES = {  # to train on, and to test on if not a part of the first
    "CICIDS2017": ("cicids2017.parquet", None),
    "UNSW-NB15": ("unsw-nb15-testing-set.csv.gz", None),
    "NSL-KDD": ("KDDTrain+.txt.gz", "KDDTest+.txt.gz"),
}
OURS, FOREST, BOOSTED = "elmwatch", "random forest", "LightGBM"


@dataclass(frozen=True)
class Split:
    train: Labelled
    test_inputs: np.ndarray
    test_labels: np.ndarray
    seed: int


def splits(folder: Path, name: str, seeds: list[int]) -> Iterator[Split]:
    train_file, test_file = FILES[name]
    whole = read_labelled([folder / train_file])
    for seed in seeds:
        if test_file:
            frame = pl.concat(tables.read_labelled(folder / test_file).batches())
            coder = Encoding(whole.columns, whole.categories, np.empty(0, FEATURE))
            yield Split(whole, coder.inputs_from_frame(frame), frame[tables.LABEL].to_numpy(), seed)
        else:
            test = places_in_class(number_classes(whole.labels)[1], seed) < TEST_SHARE
            train = replace(whole, inputs=whole.inputs[:, ~test], labels=whole.labels[~test])
            yield Split(train, whole.inputs.compress(test, axis=1), whole.labels[test], seed)


def run_ours(split: Split) -> dict[str, float]:
    train, options = split.train, Options(seed=split.seed)
    classes, _ = number_classes(train.labels)
    bundle, seconds = _timed(
        lambda: train_bundle(
            train.inputs, train.labels, train.columns, options, categories=train.categories
        )
    )
    return _measure(split, seconds, lambda: verdicts_of(bundle, split.test_inputs, classes))


@Memory(CACHE / "forest", verbose=0).cache
def run_peer(split: Split, peer: str) -> dict[str, float]:
    """Trees get the same columns unscaled, with the same filling and one-hot categories."""
    train = split.train
    features = fit_encoding(train.inputs, train.columns, train.categories, "standard").features
    features["shift"], features["scale"] = 0, 1
    encode = Encoding(train.columns, train.categories, features).encode
    rows, test = (encode(inputs).T.copy() for inputs in (train.inputs, split.test_inputs))
    model = RandomForestClassifier(100, random_state=split.seed)
    if peer == BOOSTED:  # without an L2 penalty, it can diverge on the rarest classes
        model = LGBMClassifier(n_estimators=200, reg_lambda=1, n_jobs=1, verbose=-1)
    _, seconds = _timed(lambda: model.fit(rows, number_classes(train.labels)[1]))
    return _measure(split, seconds, lambda: model.predict(test))


def _measure(split: Split, training: float, predict: Callable[[], np.ndarray]) -> dict[str, float]:
    classes, train_labels = number_classes(split.train.labels)
    labels = np.array([classes.index(name) for name in split.test_labels])
    (verdicts, first), (_, second) = _timed(predict), _timed(predict)
    summary = summarise(classes, labels, verdicts)
    counted = np.bincount(np.append(train_labels, labels)) >= COUNTED_ROWS
    f1 = np.array([scores["f1"] for scores in summary["per_class"].values()])
    return {
        "macro_f1": f1[counted].mean(),
        "false_alarms": summary["false_alarm_rate"],
        "detected": summary["detection_rate"],
        "training": training,
        "scoring": min(first, second) / len(labels) * 1e6,
    }


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def compare(folder: Path, name: str, seeds: list[int]) -> tuple[list[list[str]], list[Row]]:
    """Lines of scores, and rows of costs."""
    runs = [
        {OURS: run_ours(split), **{peer: run_peer(split, peer) for peer in (FOREST, BOOSTED)}}
        for split in splits(folder, name, seeds)
    ]
    means = {
        model: {key: float(np.mean([run[model][key] for run in runs])) for key in measures}
        for model, measures in runs[0].items()
    }
    ours, lines = means[OURS], []
    for model, mean in means.items():
        wins = ours["macro_f1"] >= mean["macro_f1"], ours["false_alarms"] <= mean["false_alarms"]
        each_seed = " ".join(f"{run[model]['macro_f1']:.3f}" for run in runs)
        scores = f"{mean['macro_f1']:.4f}", each_seed, f"{mean['false_alarms']:.3%}"
        matched = {(1, 1): "both", (1, 0): "macro-F1", (0, 1): "false alarms", (0, 0): "neither"}
        verdict = "" if model == OURS else matched[wins]
        lines.append([name, model, *scores, f"{mean['detected']:.2%}", verdict])
    forest, boosted = means[FOREST], means[BOOSTED]
    return lines, [
        Row(f"Score {name}", ours["scoring"], FOREST, forest["scoring"], "CPU µs/row", 5),
        Row(f"Train {name}", ours["training"], BOOSTED, boosted["training"], "CPU s", within=10),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forest", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--only", action="append", choices=FILES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    folder = arguments.data / "tables"
    results = [compare(folder, name, arguments.seeds) for name in arguments.only or FILES]
    header = "Data", "Model", "Macro-F1", "By seed", "False alarms", "Flagged", "We match it in"
    print(table([header, *(line for lines, _ in results for line in lines)]), end="\n\n")
    print_table(row for _, rows in results for row in rows)


if __name__ == "__main__":
    main()
