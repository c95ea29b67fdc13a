"""Flows whose classes a hierarchy can learn, but no single line can tell apart."""

import numpy as np

COLUMNS = ("bytes", "packets", "seconds", "noise")


def flows(rows, seed=0, blur=0.0):
    """Inputs of shape (columns, rows), and labels. `blur` makes the classes overlap."""
    random = np.random.default_rng(seed)
    logs = random.uniform(0, 10, (len(COLUMNS), rows))
    size, packets, seconds, _ = logs + blur * random.normal(size=logs.shape)
    scan = (size < 3) & (seconds < 5)
    flood = (np.abs(packets - size) < 1.5) & (size > 4)
    return np.expm1(logs).astype(np.float32), np.select([scan, flood], ["scan", "flood"], "benign")


def verdicts(bundle, inputs):
    return np.array([*bundle.attack_types, "benign"])[bundle.judge(inputs)[0]]
