"""The feature selectors side by side, by the BLOEO paper's protocol and on held-out rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from elmwatch.errors import InputError
from elmwatch_trainer.jobs import run_jobs
from elmwatch_trainer.labelled import Labelled
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.preprocessing import fit_encoding
from elmwatch_trainer.selection import Rows, Search, Selection, select_features
from elmwatch_trainer.selection.classifiers import CLASSIFIERS
from elmwatch_trainer.splitting import number_classes, places_in_class

SELECTORS = ("bloeo", "bgwo", "bgwo2", "gwo", "hho", "de", "ssa", "sca", "random")
METRICS = ("accuracy", "precision", "recall", "specificity", "f1")
HELD_OUT = 0.3
SCORING_ROWS = 10_000  # from each part, to score the features that a search chose
FEWEST_ROWS = 10  # of each side


@dataclass(frozen=True)
class Standing:
    """One selector's means over the runs."""

    optimiser: str
    rank: float
    fitness: float
    deviation: float
    features: float
    searched_accuracy: float  # what the paper reports
    held_out: dict[str, float]
    curve: np.ndarray
    chosen: Counter[str]  # the number of runs that kept each feature


@dataclass(frozen=True)
class Comparison:
    search: Search
    runs: int
    standings: list[Standing]  # best first
    p_value: float | None
    features: float  # that there were to choose from
    unselected: dict[str, float]  # the held-out scores with all of them

    @property
    def curves(self) -> dict[str, np.ndarray]:
        return {each.optimiser: each.curve for each in self.standings}

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "Friedman's test needs three or more selectors and runs, and some difference."
        finding = "differ" if self.p_value < 0.05 else "cannot be told apart"
        return f"By Friedman's test the selectors {finding} (p = {self.p_value:.2g})."


@dataclass(frozen=True)
class _Split:
    train: Rows
    held_out: Rows
    names: tuple[str, ...]
    seed: int

    def scores(self, fitness: str, mask: np.ndarray) -> list[float]:
        verdicts = CLASSIFIERS[fitness](self.train, self.held_out.inputs, self.seed).predict(mask)
        attack = summarise(("benign", "attack"), self.held_out.labels, verdicts)["per_class"][
            "attack"
        ]
        return [attack[metric] for metric in METRICS]


def compare_selectors(
    table: Labelled, optimisers: Sequence[str], search: Search, runs: int, seed: int = 0
) -> Comparison:
    """Each run has its own split, which all selectors share along with their first agents."""
    searches = [replace(search, optimiser=name) for name in dict.fromkeys(optimisers)]
    is_attack = number_classes(table.labels)[1] > 0
    if np.bincount(is_attack).min() < FEWEST_ROWS:
        raise InputError(f"Comparing needs {FEWEST_ROWS} or more benign rows, and as many attacks.")
    splits = [_split(table, is_attack, search.rows, seed + run) for run in range(runs)]
    tasks = [(each, run) for each in searches for run in range(runs)]
    outcomes = run_jobs(_run, tasks, splits, "Comparing selectors")

    fitness = np.reshape([found.fitness for found, _ in outcomes], (len(searches), runs))
    fitness = fitness.round(12)  # so that equal results tie
    ranks = rankdata(fitness, axis=0).mean(axis=1)
    standings = [
        _standing(each.optimiser, rank, outcomes[index * runs : (index + 1) * runs], splits)
        for index, (each, rank) in enumerate(zip(searches, ranks, strict=True))
    ]
    testable = min(fitness.shape) >= 3 and np.ptp(fitness, axis=0).any()
    return Comparison(
        search,
        runs,
        sorted(standings, key=lambda each: (each.rank, each.fitness)),
        float(friedmanchisquare(*fitness).pvalue) if testable else None,
        float(np.mean([len(split.names) for split in splits])),
        _means([split.scores(search.fitness, np.ones(len(split.names), bool)) for split in splits]),
    )


def _split(table: Labelled, is_attack: np.ndarray, search_rows: int, seed: int) -> _Split:
    held_out = places_in_class(is_attack, seed) < HELD_OUT
    random = np.random.default_rng(seed)
    limit = max(SCORING_ROWS, search_rows)
    parts = [random.permutation(np.flatnonzero(part))[:limit] for part in (~held_out, held_out)]
    # No categories are named, so a column of text is one feature, its codes, as in the paper.
    encoding = fit_encoding(table.inputs, table.columns, scaling="minmax", rows=parts[0])
    train, test = (Rows.of(encoding.encode(table.inputs[:, i]).T, is_attack[i]) for i in parts)
    return _Split(train, test, encoding.feature_names, seed)


def _run(splits: list[_Split], task: tuple[Search, int]) -> tuple[Selection, list[float]]:
    search, run = task
    found = select_features(splits[run].train, None, search, splits[run].seed)
    return found, splits[run].scores(search.fitness, found.mask)


def _standing(
    name: str, rank: float, outcomes: list[tuple[Selection, list[float]]], splits: list[_Split]
) -> Standing:
    selections, scores = zip(*outcomes, strict=True)
    fitness = [found.fitness for found in selections]
    chosen = Counter(
        split.names[feature]
        for found, split in zip(selections, splits, strict=True)
        for feature in np.flatnonzero(found.mask)
    )
    return Standing(
        name,
        float(rank),
        float(np.mean(fitness)),
        float(np.std(fitness)),
        chosen.total() / len(splits),
        1 - float(np.mean([found.error for found in selections])),
        _means(scores),
        np.mean([found.curve for found in selections], axis=0),
        chosen,
    )


def _means(scores: Sequence[list[float]]) -> dict[str, float]:
    return dict(zip(METRICS, np.mean(scores, axis=0).tolist(), strict=True))
