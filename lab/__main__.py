"""Record labelled captures: `python -m lab FOLDER --rounds 0 6`. Needs root, on Linux."""

import argparse
import csv
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.attacks import ATTACKS
from lab.network import V4, V6
from lab.ordinary import ORDINARY
from lab.stage import set_stage

ORDINARY_SECONDS = 40
BACKGROUNDS = ("busy_web_server", "api_clients", "nat_gateway", "resolver", "proxy")
ATTACKERS = " ".join(f"{at.attacker} {at.bots} {at.forged}" for at in (V4, V6))
VICTIMS = " ".join(f"{at.server} {at.site}" for at in (V4, V6))


def record(path, name, seed):
    """Play one scene, an attack now and then amid ordinary traffic."""
    with set_stage(f"{name} {seed}") as stage, stage.recording(path):
        if name in ORDINARY:
            ORDINARY[name](stage, ORDINARY_SECONDS).wait()
            return
        if stage.dice.chance(0.4):
            ORDINARY[stage.dice.choice(BACKGROUNDS)](stage, 80)
            time.sleep(5)
        ATTACKS[name][1](stage).wait()


def write_manifest(folder):
    with (folder / "manifest.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["file", "source", "label", "attackers", "victims", "background"])
        for path in sorted(folder.glob("*/*.pcap")):
            scene = path.parent.name
            label = (
                [ATTACKS[scene][0], ATTACKERS, VICTIMS] if scene in ATTACKS else ["benign", "", ""]
            )
            rows.writerow([path.relative_to(folder), f"lab-{path.stem}", *label, "benign"])


def main():
    scenes = [*ORDINARY, *ATTACKS]
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", nargs=2, type=int, required=True, metavar=("FIRST", "END"))
    parser.add_argument("--scenes", nargs="+", choices=scenes, default=scenes, metavar="SCENE")
    parser.add_argument("--at-once", type=int, default=6, help="labs that run side by side")
    options = parser.parse_args()
    jobs = []
    with ThreadPoolExecutor(options.at_once) as pool:
        for seed in range(*options.rounds):
            for name in options.scenes:
                path = options.folder.resolve() / name / f"{seed}.pcap"
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():
                    jobs.append(pool.submit(record, path, name, seed))
    write_manifest(options.folder)
    for job in jobs:
        job.result()


if __name__ == "__main__":
    main()
