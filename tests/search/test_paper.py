import numpy as np
import pytest
from sklearn.linear_model import Ridge

from elmwatch.errors import InputError
from elmwatch.model.bundle import load_bundle
from elmwatch_trainer.options import Options
from elmwatch_trainer.paper import nested
from elmwatch_trainer.paper.recipe import against_benign
from elmwatch_trainer.paper.sigmoids import draw_sigmoids
from elmwatch_trainer.selection import Rows
from elmwatch_trainer.training import train_bundle


def train(flows, validation=None, **options):
    inputs = flows.drop("label")
    options = Options("paper", max_neurons=200, **options)
    arrays = inputs.to_numpy().T.astype(np.float32), flows["label"].to_numpy()
    return train_bundle(*arrays, inputs.columns, options, validation=validation)


@pytest.mark.parametrize("neurons", [10, 57, 300])
def test_one_factor_gives_what_refitting_gives(neurons, monkeypatch):
    monkeypatch.setattr(nested, "CHUNK", 64)
    random = np.random.default_rng(0)
    inputs = random.standard_normal((500, 4)).astype(np.float32)
    rows = Rows.of(inputs, inputs[:, 0] * inputs[:, 1] > 0, random.uniform(0.5, 2, 500))
    fit, held = rows.take(np.arange(200)), rows.take(np.arange(200, 500))
    layer = draw_sigmoids(fit.inputs, 300, random)
    elms = nested.NestedElms(layer, fit)

    def hidden(part):
        return layer[:neurons].outputs(part.inputs.T).T.astype(float)

    refit = Ridge(nested.RIDGE, fit_intercept=False)
    refit.fit(hidden(fit), 2 * fit.labels - 1, fit.weights / fit.weights.mean())
    right = (refit.predict(hidden(held)) > 0) == held.labels
    assert elms.output_weights(neurons) == pytest.approx(refit.coef_, abs=1e-8)
    accuracy = np.average(right, weights=held.weights)
    assert elms.accuracies(held)[neurons - 1] == pytest.approx(accuracy)


def test_an_attack_meets_as_many_benign_rows_and_no_other_attack():
    labels, part = np.repeat([0, 1, 2], [100, 30, 300]), np.arange(430) % 2 == 0
    for attack, expected in [(1, [15, 15, 0]), (2, [50, 0, 50])]:
        rows = against_benign(labels, attack, part, np.random.default_rng(0))
        assert part[rows].all() and len(set(rows)) == len(rows)
        assert np.bincount(labels[rows], minlength=3).tolist() == expected


@pytest.mark.parametrize("tuner", ["aoa", "hba"])
def test_the_recipe_gives_an_ordinary_bundle_that_names_unseen_attacks(flows, tuner, tmp_path):
    train(flows[:1000], tune=tuner).save(tmp_path / "paper.elm")
    bundle, unseen = load_bundle(tmp_path / "paper.elm"), flows[1000:]
    nodes, _ = bundle.judge(bundle.encoding.inputs_from_frame(unseen))
    verdicts = np.array([*bundle.attack_types, "benign"])[nodes]
    assert np.mean(verdicts == unseen["label"].to_numpy()) > 0.95

    [selection] = bundle.training["selection"]
    assert selection["optimiser"] == "bgwo" and len(selection["curve"]) == 101
    for node in bundle.nodes:
        tuning = bundle.training["tuning"][node.attack_type]
        assert (tuning["optimiser"], node.layer.activation) == (tuner, "sigmoid")
        assert 10 <= len(node.layer) == tuning["settings"]["neurons"] <= 200
        assert node.accuracy == pytest.approx(1 - tuning["curve"][-1])
        assert set(bundle.columns_of(node)) == set(selection["features"])


def test_each_attack_can_have_its_own_features(flows):
    bundle = train(flows, select="bloeo", per_attack=True, tune="none")
    read = {node.attack_type: set(bundle.columns_of(node)) for node in bundle.nodes}
    assert "size" in read["flood"] and "ports" in read["scan"] and read["flood"] != read["scan"]


def test_a_class_with_nothing_to_validate_on_is_named(flows):
    validation = (np.arange(len(flows)) < 300) & (flows["label"] != "scan").to_numpy()
    with pytest.raises(InputError, match="scan has too few rows"):
        train(flows, validation, select="none")
