import numpy as np
import pytest
from sklearn import metrics

from elmwatch.errors import InputError
from elmwatch_trainer.metrics import summarise
from elmwatch_trainer.options import Options
from elmwatch_trainer.preprocessing import fit_encoding
from elmwatch_trainer.splitting import deal_folds
from elmwatch_trainer.training import train_bundle
from tests.training.made import COLUMNS, flows, verdicts


def quick(**choices):
    return Options(**{"select": "none", "tune": "none", "max_neurons": 60} | choices)


def test_the_default_selects_tunes_and_learns():
    bundle = train_bundle(*flows(3000), COLUMNS)
    inputs, labels = flows(3000, seed=1)
    assert metrics.f1_score(labels, verdicts(bundle, inputs), average="macro") > 0.97
    assert bundle.training["selection"][0]["curve"]
    assert set(bundle.training["tuning"]) == {"scan", "flood"}
    assert bundle.usual["noise"] == pytest.approx(np.expm1(5), rel=0.3)


def test_a_named_selector_decides_which_columns_are_read():
    bundle = train_bundle(*flows(600), COLUMNS, quick(select="bgwo2", per_attack=True))
    chosen = {run["attack_type"]: run["features"] for run in bundle.training["selection"]}
    for node in bundle.nodes:
        assert set(bundle.columns_of(node)) <= set(chosen[node.attack_type]) < set(COLUMNS)


def test_the_seed_decides_every_byte_whatever_the_cores(tmp_path, monkeypatch):
    def saved(seed, cores):
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", cores)
        train_bundle(*flows(6000), COLUMNS, Options(seed=seed)).save(tmp_path / "bundle.elm")
        return (tmp_path / "bundle.elm").read_bytes()

    assert saved(1, "1") == saved(1, "2") != saved(2, "2")


@pytest.mark.parametrize("budget", [0.005, 0.05])
def test_the_budget_holds_for_the_whole_hierarchy_on_new_rows(budget):
    bundle = train_bundle(*flows(10_000, blur=1), COLUMNS, quick(false_alarms=budget))
    inputs, labels = flows(20_000, seed=1, blur=1)
    assert bundle.training["validation"]["false_alarm_rate"] <= budget
    false_alarms = np.mean(verdicts(bundle, inputs)[labels == "benign"] != "benign")
    assert budget / 3 < false_alarms < budget * 1.5


def test_weights_decide_between_rows_that_disagree():
    inputs, labels = flows(2000)
    both = np.hstack([inputs, inputs])
    swapped = np.select([labels == "scan", labels == "flood"], ["flood", "scan"], "benign")
    for heavy, weights in ((labels, [20, 1]), (swapped, [1, 20])):
        bundle = train_bundle(
            both, np.append(labels, swapped), COLUMNS, quick(), weights=np.repeat(weights, 2000)
        )
        assert np.mean(verdicts(bundle, inputs) == heavy) > 0.95
        assert bundle.training["validation"]["accuracy"] > 0.92


def test_validation_rows_teach_no_neuron():
    inputs, labels = flows(2000)
    validation = np.arange(2000) < 500
    lies = np.where(validation, np.roll(labels, 1), labels)
    bundle = train_bundle(inputs, lies, COLUMNS, quick(), validation=validation)
    scan = bundle.scores(inputs)[bundle.attack_types.index("scan")] > 0
    assert np.mean(scan == (labels == "scan")) > 0.98
    assert max(node.accuracy for node in bundle.nodes) < 0.65


def test_groups_stay_together_unless_a_class_has_only_one():
    groups = np.repeat(np.arange(9), 30)
    labels = np.select([groups < 5, groups < 8], [0, 1], 2)
    folds = deal_folds(labels, seed=0, groups=groups)
    assert [len(set(folds[groups == group])) for group in range(9)] == [1] * 8 + [3]


def test_awkward_columns_and_eleven_attack_rows_give_a_usable_node():
    inputs, labels = flows(2000)
    inputs = np.vstack([inputs * 5e4, inputs[:1], np.full((2, 2000), [[7], [np.nan]])])
    inputs[3, ::3], inputs[3, 1::3] = np.nan, np.inf
    attack = np.argsort(-inputs[0])[:11]
    labels = np.where(np.isin(np.arange(2000), attack), "big", "benign")
    bundle = train_bundle(inputs, labels, list("abcdefg"), Options(max_neurons=500))
    assert np.isfinite(bundle.scores(inputs)).all()
    assert metrics.f1_score(labels, verdicts(bundle, inputs), pos_label="big") > 0.8


def test_labels_that_nothing_explains_raise_few_alarms():
    inputs, labels = flows(2000)
    bundle = train_bundle(inputs, np.roll(labels, 1), COLUMNS, quick())
    assert np.mean(verdicts(bundle, flows(2000, seed=1)[0]) != "benign") < 0.1


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [("minmax", [0, 0.25, 1, 0.25, 1, 1]), ("standard", [-0.98, -0.39, 1.37, -0.39, 1.37, 1.37])],
)
def test_scaling_is_fitted_on_the_given_rows_only(scaling, expected):
    inputs = np.array([[0, 1, 4, np.nan, np.inf, 100]], np.float32)
    encoding = fit_encoding(inputs, ["x"], scaling=scaling, rows=slice(3))
    np.testing.assert_allclose(encoding.encode(inputs)[0], expected, atol=0.01)


def test_metrics_agree_with_scikit_learn():
    labels, said = np.random.default_rng(0).integers(3, size=(2, 500))
    summary = summarise(["benign", "a", "b"], labels, said)
    theirs = metrics.precision_recall_fscore_support(labels, said)
    for name, expected in zip(("precision", "recall", "f1", "support"), theirs, strict=True):
        assert [each[name] for each in summary["per_class"].values()] == pytest.approx(expected)
    assert summary["per_class"]["a"]["accuracy"] == np.mean((labels == 1) == (said == 1))
    assert summary["per_class"]["a"]["specificity"] == np.mean(said[labels != 1] != 1)
    assert summary["false_alarm_rate"] == np.mean(said[labels == 0] != 0)
    assert summary["detection_rate"] == np.mean(said[labels != 0] != 0)


@pytest.mark.parametrize(
    "choice", [{"tune": "bgwo"}, {"select": "best"}, {"false_alarms": 5}, {"seed": -1}]
)
def test_a_bad_option_is_named(choice):
    with pytest.raises(InputError, match=next(iter(choice)).replace("_", "-")):
        Options(**choice)
