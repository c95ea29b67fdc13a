"""Rebuilds the shipped bundles: python -m elmwatch_trainer.shipped DATA_FOLDER"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

from elmwatch.errors import InputError
from elmwatch.model.bundle import SHIPPED, SUFFIX
from elmwatch_trainer.evaluation import evaluate_on_tables
from elmwatch_trainer.options import Options
from elmwatch_trainer.publishing import publish
from elmwatch_trainer.tables import train_on_tables

CAPTURES = "captures"  # stands for live and records, which are built together
OPTIONS = Options(max_neurons=300)  # small enough that one posted record is judged quickly

_COPIES = "The files are third-party copies, which were not compared with the publishers' own."
_ONE_LAB = (
    "Watching a real network. It learned one laboratory's traffic, and its test part comes from "
    "the same hosts and days. Use `live` or `records` for that."
)


@dataclass(frozen=True)
class Source:
    files: tuple[str, ...]
    about: str
    credit: str
    other_tests: tuple[str, ...] = ()


SOURCES = {
    "cicids2017": Source(
        ("cicids2017.parquet",),
        "It was trained on a sample of CICIDS2017 as published, with all 14 attacks. Half of the "
        "sample is benign, against 80% of the whole set, so expect lower precision there.",
        "CICIDS2017 is by Sharafaldin, Lashkari and Ghorbani (2018).",
    ),
    "cicids2017-corrected": Source(
        ("cicids2017-corrected.parquet",),
        "It was trained on a sample, by class, of CICIDS2017 as it was later metered and labelled "
        "again. The sample has no flows of one packet.",
        "CICIDS2017 is by Sharafaldin, Lashkari and Ghorbani (2018), and its correction by "
        "Engelen et al. (2021) and Liu et al. (2022).",
    ),
    "unsw-nb15": Source(
        ("unsw-nb15-testing-set.csv.gz", "unsw-nb15-training-set-tenth.csv.gz"),
        "It reads both the 45-column and the 49-column files of UNSW-NB15. It has seen most of "
        "the official testing set, so its scores on that file mean nothing.",
        "UNSW-NB15 is by Moustafa and Slay (2015).",
        ("unsw-nb15-49-columns.parquet",),
    ),
    "nsl-kdd": Source(
        ("KDDTrain+.txt.gz",),
        "It names the four families of attack in NSL-KDD. KDDTest+ holds attacks that KDDTrain+ "
        "lacks, which is why it scores lower there.",
        "NSL-KDD is by Tavallaee et al. (2009).",
        ("KDDTest+.txt.gz",),
    ),
}


def rebuild_table_bundle(name: str, tables: Path, output_folder: Path) -> None:
    source = SOURCES[name]
    bundle = train_on_tables([tables / file for file in source.files], None, OPTIONS)
    facts = {
        "about": source.about,
        "credit": f"{source.credit} {_COPIES}",
        "limits": [_ONE_LAB],
        "other_tests": {
            file: evaluate_on_tables([tables / file], None, bundle) for file in source.other_tests
        },
    }
    bundle = replace(bundle, training={**bundle.training, **facts})
    publish(bundle, output_folder / f"{name}{SUFFIX}", report=False)


def main() -> None:
    names = [*SOURCES, CAPTURES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders tables and captures")
    parser.add_argument("--only", action="append", choices=names, help="by default, all")
    parser.add_argument("--lab", type=Path, default=Path("lab"), help="the lab's folder")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="by default, the package")
    arguments = parser.parse_args()
    try:
        for name in arguments.only or names:
            if name == CAPTURES:
                from elmwatch_trainer.captures.commands import rebuild

                rebuild(arguments.data, arguments.lab, arguments.output)
            else:
                rebuild_table_bundle(name, arguments.data / "tables", arguments.output)
            print(f"Rebuilt {name} in {arguments.output}", flush=True)
    except (InputError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
