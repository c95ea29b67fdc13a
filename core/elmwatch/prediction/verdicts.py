"""The answer to one table or record."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
import polars as pl

from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle
from elmwatch.model.node import BENIGN

_FEW_ROWS = 256
_FORMULA = r"^([=+@]|-\d*\D)"


@dataclass(slots=True)
class Prediction:
    bundle: Bundle
    nodes: np.ndarray  # for each row, in order; -1 is benign
    scores: np.ndarray  # above 0 exactly where a node fired
    incidents: list[Incident] = field(default_factory=list)

    @property
    def model(self) -> str:
        return self.bundle.name

    @property
    def attack_types(self) -> list[str]:
        nodes = self.bundle.nodes
        return [BENIGN if node < 0 else nodes[node].attack_type for node in self.nodes.tolist()]

    def frame(self) -> pl.DataFrame:
        names = [BENIGN, *self.bundle.attack_types]
        attack_types = pl.Series(names, dtype=pl.Enum(names)).gather(self.nodes + 1)
        return pl.DataFrame({"attack_type": attack_types, "score": self.scores})

    def write_csv(self, file: Path | BinaryIO, gzipped: bool = False) -> None:
        """A type's name is a user's label, and must not open as a formula in a spreadsheet."""
        verdicts = self.frame()
        if any(re.match(_FORMULA, name) for name in self.bundle.attack_types):
            names = pl.col("attack_type").cast(pl.String)
            verdicts = verdicts.with_columns(names.str.replace(_FORMULA, "'$0"))
        verdicts.write_csv(
            file, compression="gzip" if gzipped else "uncompressed", check_extension=False
        )

    def json(self) -> bytes:
        verdicts: object
        if len(self.nodes) > _FEW_ROWS:
            verdicts = orjson.Fragment(self.frame().write_json())
        else:
            names = enumerate(self.attack_types)
            verdicts = [{"attack_type": name, "score": self.scores[row]} for row, name in names]
        answer = {"model": self.model, "verdicts": verdicts}
        return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
