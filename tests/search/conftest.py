import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def flows():
    """A small labelled table. Size gives a flood away and ports a scan; the rest is noise."""
    random = np.random.default_rng(0)
    label = random.choice(["benign", "flood", "scan"], 1500, p=[0.6, 0.25, 0.15])
    noise = {f"noise_{index}": random.normal(size=len(label)) for index in range(5)}
    size = random.lognormal(np.where(label == "flood", 8, 2), 0.7)
    ports = random.normal(np.where(label == "scan", 90, 10), 8)
    return pl.DataFrame({"size": size, "ports": ports, **noise, "label": label})


@pytest.fixture(scope="session")
def table(flows, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "flows.csv"
    flows.write_csv(path)
    return path
