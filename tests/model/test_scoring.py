import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from elmwatch.errors import InputError
from elmwatch.model.encoding import FEATURE, NUMBER, Encoding
from elmwatch.model.hierarchy import NO_NODE
from tests.model.made import some_bundle, some_inputs

RECORD = {"bytes": 1500, "packets": None, "seconds": float("inf"), "service": " HTTP"}


@pytest.fixture(scope="module")
def bundle():
    return some_bundle()


def plain_scores(node, encoded):
    layer = node.layer
    terms = layer.terms["weight"][:, None] * encoded[layer.terms["feature"]].astype(float)
    planes = np.array([terms[start:stop].sum(0) + bias for start, stop, bias in layer.planes])
    lowest = np.array([planes[start:stop].min(0) for start, stop in layer.neurons])
    outputs = expit(lowest) if layer.activation == "sigmoid" else lowest.clip(0, 1)
    return node.output_weights @ outputs + node.output_bias


def test_scores_are_those_of_the_plain_formula(bundle):
    inputs = some_inputs(333, seed=2)
    expected = [plain_scores(node, bundle.encoding.encode(inputs)) for node in bundle.nodes]
    np.testing.assert_allclose(bundle.scores(inputs), expected, atol=2e-5)


def test_the_most_accurate_node_that_fires_names_the_attack(bundle):
    assert bundle.attack_types == ("flood", "scan", "bot")
    inputs = some_inputs(1000, seed=3)
    leads = bundle.scores(inputs) - np.float32([[node.threshold] for node in bundle.nodes])
    verdicts, scores = bundle.judge(inputs)
    assert set(verdicts) == {NO_NODE, 0, 1, 2}
    for verdict, score, lead in zip(verdicts, scores, leads.T, strict=True):
        firing = np.flatnonzero(lead > 0)
        expected = (firing[0], lead[firing[0]]) if len(firing) else (NO_NODE, lead.max())
        assert (verdict, score) == expected


@pytest.mark.parametrize("size", [1, 7, 64, 65])
def test_a_score_does_not_depend_on_the_batch(bundle, size):
    inputs = some_inputs(200, seed=4)
    pieces = [bundle.judge(inputs[:, first : first + size]) for first in range(0, 200, size)]
    np.testing.assert_array_equal(np.hstack(pieces), bundle.judge(inputs))


def test_no_rows_get_no_verdicts(bundle):
    assert [len(part) for part in bundle.judge(some_inputs(0))] == [0, 0]


def test_inputs_of_the_wrong_shape_are_refused(bundle):
    with pytest.raises(ValueError, match=r"shape \(4, rows\)"):
        bundle.judge(some_inputs(10)[:3])


def test_any_float_gets_a_finite_score(bundle):
    inputs = np.random.default_rng(5).integers(2**32, size=(4, 5000), dtype=np.uint32).view("f4")
    inputs[:, :3] = np.nan, np.inf, -np.inf
    assert np.isfinite(bundle.judge(inputs)[1]).all()


def test_the_logarithm_is_as_precise_as_float32():
    feature = np.array([(0, NUMBER, True, 0, -3e38, 3e38, 0, 1)], FEATURE)
    sizes = np.geomspace(1e-20, 1e38, 20_000, dtype=np.float32)
    values = np.concatenate([-sizes, [0], sizes])
    encoded = Encoding(("x",), {}, feature).encode(values[None])[0]
    np.testing.assert_allclose(encoded, np.sign(values) * np.log1p(np.abs(values)), rtol=5e-7)


@pytest.mark.parametrize(("service", "code"), [(" HTTP", 1), ("gopher", -1), (None, -1)])
def test_a_record_and_a_frame_give_the_same_inputs(bundle, service, code):
    record = RECORD | {"service": service}
    expected = [[1500], [np.nan], [np.inf], [code]]
    np.testing.assert_array_equal(bundle.encoding.inputs_from_record(record), expected)
    np.testing.assert_array_equal(
        bundle.encoding.inputs_from_frame(pl.DataFrame([record])), expected
    )


@pytest.mark.parametrize(
    ("record", "cause"),
    [(RECORD | {"bytes": "many"}, "bytes must be a number"), ({"bytes": 1}, "packets, seconds")],
)
def test_a_bad_or_absent_field_is_named(bundle, record, cause):
    with pytest.raises(InputError, match=cause):
        bundle.encoding.inputs_from_record(record)
    with pytest.raises(InputError, match=cause):
        bundle.encoding.inputs_from_frame(pl.DataFrame([record]))


def test_a_changed_threshold_takes_effect(bundle):
    deaf = replace(bundle, nodes=tuple(replace(node, threshold=99) for node in bundle.nodes))
    assert set(deaf.judge(some_inputs(100))[0]) == {NO_NODE}


def test_a_bundle_needs_no_heavy_library():
    code = "import sys, elmwatch.model.bundle; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "sklearn", "scipy.linalg", "rich"} & set(imported)
