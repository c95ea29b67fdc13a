"""The bundle: everything that is needed to judge rows, and how it came to be, in one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import elmwatch_models
from elmwatch.errors import InputError
from elmwatch.model.checks import require
from elmwatch.model.encoding import FEATURE, Encoding
from elmwatch.model.file import FORMAT_VERSION, damaged, read_parts, write_parts
from elmwatch.model.hierarchy import Hierarchy
from elmwatch.model.layer import NEURON, PLANE, TERM, HiddenLayer
from elmwatch.model.node import CheckNode

SHIPPED = Path(elmwatch_models.__file__).parent
SUFFIX = ".elm"

_LAYER_PARTS = {"neurons": NEURON, "planes": PLANE, "terms": TERM}


@dataclass(eq=False)
class Bundle:
    """To change one, make another with `dataclasses.replace`."""

    name: str  # not stored: a loaded bundle is named after its file
    dialect: str  # the kind of rows that it was trained on, and may judge
    encoding: Encoding
    nodes: tuple[CheckNode, ...]  # put in order of accuracy
    usual: Mapping[str, float] = field(default_factory=dict)  # medians of benign training rows
    training: Mapping[str, Any] = field(default_factory=dict)  # facts for reports, as plain JSON

    def __post_init__(self) -> None:
        require(isinstance(self.dialect, str), "the dialect must be text")
        require(isinstance(self.training, Mapping), "the training facts must have names")
        require(set(self.usual) <= set(self.columns), "usual values must belong to columns")
        self.hierarchy = Hierarchy(self.nodes, self.encoding)
        self.nodes = self.hierarchy.nodes
        self.judge = self.hierarchy.judge
        self.scores = self.hierarchy.scores

    @property
    def columns(self) -> tuple[str, ...]:
        return self.encoding.columns

    @property
    def attack_types(self) -> tuple[str, ...]:
        return tuple(node.attack_type for node in self.nodes)

    def columns_of(self, node: CheckNode) -> list[str]:
        """The columns that a node reads, from the one that most of its neurons use."""
        counts = np.bincount(self.encoding.features["column"][node.layer.terms["feature"]])
        return [self.columns[i] for i in np.argsort(-counts, kind="stable") if counts[i]]

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "dialect": self.dialect,
            "format_version": FORMAT_VERSION,
            "columns": list(self.columns),
            "nodes": [
                {
                    "attack_type": node.attack_type,
                    "accuracy": float(node.accuracy),
                    "threshold": float(node.threshold),
                    "neurons": len(node.layer),
                    "activation": node.layer.activation,
                    "columns": self.columns_of(node),
                }
                for node in self.nodes
            ],
            "training": dict(self.training),
        }

    def save(self, path: str | Path) -> None:
        arrays = {"features": self.encoding.features}
        for index, node in enumerate(self.nodes):
            arrays |= {f"{index}.{part}": getattr(node.layer, part) for part in _LAYER_PARTS}
            arrays[f"{index}.output_weights"] = node.output_weights.astype("<f4")
        description = {
            "dialect": self.dialect,
            "columns": self.columns,
            "categories": dict(self.encoding.categories),
            "nodes": [
                {
                    "attack_type": node.attack_type,
                    "activation": node.layer.activation,
                    "output_bias": float(node.output_bias),
                    "threshold": float(node.threshold),
                    "accuracy": float(node.accuracy),
                }
                for node in self.nodes
            ],
            "usual": {column: float(value) for column, value in self.usual.items()},
            "training": dict(self.training),
        }
        write_parts(Path(path), description, arrays)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}"))


def bundle_path(name_or_path: str | Path) -> Path:
    """A shipped name wins over a file of that name in the working folder."""
    if name_or_path in shipped_names():
        return SHIPPED / f"{name_or_path}{SUFFIX}"
    if not Path(name_or_path).is_file():
        raise InputError(
            f"There is no model called {name_or_path}. "
            f"Give the path of a bundle, or one of: {', '.join(shipped_names())}."
        )
    return Path(name_or_path)


def load_bundle(name_or_path: str | Path) -> Bundle:
    path = bundle_path(name_or_path)
    description, arrays = read_parts(path)
    try:
        return _assemble(path.stem, description, arrays)
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise damaged(path, str(error)) from None


def _assemble(name: str, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Bundle:
    def node(index: int, facts: dict[str, Any]) -> CheckNode:
        parts = (arrays[f"{index}.{part}"].view(dtype) for part, dtype in _LAYER_PARTS.items())
        layer = HiddenLayer(facts["activation"], *parts)
        numbers = (float(facts[key]) for key in ("output_bias", "threshold", "accuracy"))
        weights = arrays[f"{index}.output_weights"].view("<f4")
        return CheckNode(facts["attack_type"], layer, weights, *numbers)

    categories = {column: tuple(names) for column, names in description["categories"].items()}
    encoding = Encoding(tuple(description["columns"]), categories, arrays["features"].view(FEATURE))
    nodes = tuple(node(index, facts) for index, facts in enumerate(description["nodes"]))
    usual = {column: float(value) for column, value in description["usual"].items()}
    return Bundle(name, description["dialect"], encoding, nodes, usual, description["training"])
