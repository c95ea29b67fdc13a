import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from elmwatch.errors import InputError
from elmwatch_trainer.optimisers import OPTIMISERS
from elmwatch_trainer.selection import Rows, Search, SwarmSelector, select_features
from elmwatch_trainer.selection.search import SubsetError


def quadrants(rows, seed, features=8):
    """The signs of features 1 and 4 make the class, and only together. The rest is noise."""
    inputs = np.random.default_rng(seed).standard_normal((rows, features)).astype(np.float32)
    return Rows.of(inputs, inputs[:, 1] * inputs[:, 4] > 0)


def chosen(selection):
    return np.flatnonzero(selection.mask).tolist()


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_every_optimiser_keeps_the_telling_features_and_drops_noise(optimiser):
    found = select_features(quadrants(300, 0), quadrants(300, 1), Search(optimiser, iterations=20))
    assert {1, 4} <= set(chosen(found)) and len(chosen(found)) <= 4


def test_an_elm_can_be_the_judge():
    found = select_features(quadrants(600, 0), quadrants(600, 1), Search(fitness="elm"))
    assert chosen(found) == [1, 4]


def test_the_knn_error_is_that_of_scikit_learn():
    rows, mask = quadrants(500, 0), np.arange(8) % 3 == 1
    folds = PredefinedSplit(np.arange(500) % 10)
    theirs = cross_val_predict(KNeighborsClassifier(5), rows.inputs[:, mask], rows.labels, cv=folds)
    assert SubsetError(rows, None, "knn", 0)(mask) == pytest.approx(np.mean(theirs != rows.labels))


@pytest.mark.parametrize("fitness", ["knn", "elm"])
def test_the_heavy_rows_decide(fitness):
    inputs = quadrants(800, 0, features=5).inputs
    first_half = np.arange(800) < 400
    labels = np.where(first_half, inputs[:, 0], inputs[:, 2]) > 0
    search = Search(fitness=fitness, iterations=5, size_penalty=0.2)
    for heavy, telling in [(first_half, 0), (~first_half, 2)]:
        rows = Rows.of(inputs, labels, np.where(heavy, 1000, 1))
        assert chosen(select_features(rows, None, search)) == [telling]


def test_a_shortcut_that_fails_on_the_validation_rows_is_dropped():
    train, validation = quadrants(400, 0), quadrants(400, 1)
    train.inputs[:, 0] = 9 * train.labels
    assert 0 in chosen(select_features(train, None, Search(iterations=10)))
    assert 0 not in chosen(select_features(train, validation, Search(iterations=10)))


def test_a_balanced_sample_keeps_a_rare_class_whole_and_the_classes_equal():
    rows = Rows.of(np.zeros((50_000, 1)), np.arange(50_000) < 11)
    sample = rows.balanced().sample(1000, np.random.default_rng(0))
    assert len(sample) == 1000 and sample.labels.sum() == 11
    assert np.bincount(sample.labels, sample.weights) == pytest.approx([1, 1], rel=0.1)


def test_constant_features_are_never_chosen():
    rows = quadrants(100, 0)
    rows.inputs[:, 0] = 3
    assert 0 not in chosen(select_features(rows, None, Search()))
    rows.inputs[:] = 3
    with pytest.raises(InputError, match="constant"):
        select_features(rows, None, Search())


def test_the_selector_lifts_a_pipeline():
    train, test = quadrants(400, 0, features=12), quadrants(400, 1, features=12)

    def accuracy(*steps):
        pipeline = make_pipeline(StandardScaler(), *steps, KNeighborsClassifier())
        return pipeline.fit(train.inputs, train.labels).score(test.inputs, test.labels)

    assert accuracy(SwarmSelector(iterations=30, random_state=0)) > 0.9 > 0.8 > accuracy()


@parametrize_with_checks([SwarmSelector(agents=4, iterations=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
