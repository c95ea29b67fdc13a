import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from elmwatch_trainer.estimators import ELMClassifier, HierarchyClassifier
from elmwatch_trainer.selection import SwarmSelector
from tests.training.made import flows


@parametrize_with_checks([ELMClassifier(), HierarchyClassifier()])
def test_common_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", [ELMClassifier, HierarchyClassifier])
def test_in_a_pipeline(classifier):
    inputs, labels = flows(1500)
    selector = SwarmSelector(agents=10, iterations=10, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(np.log1p), selector, classifier(random_state=0))
    assert cross_val_score(pipeline, inputs.T, labels, cv=2).min() > 0.9


def test_fitting_in_chunks_equals_fitting_whole_on_awkward_columns():
    inputs, _ = flows(1000)
    X = np.vstack([inputs * 5e4, inputs[:1] * 5e4, np.ones(1000)]).T
    y = np.argsort(np.argsort(X[:, 0])) < 11
    whole, chunked = (
        ELMClassifier(500, chunk_rows=rows, random_state=0).fit(X, y) for rows in (1000, 37)
    )
    assert np.isfinite(whole.coef_).all()
    np.testing.assert_allclose(chunked.coef_, whole.coef_, atol=1e-7)


@pytest.mark.parametrize(
    ("benign", "names", "expected"),
    [(None, ["x", "Normal", "y"], "Normal"), (None, [5, 6, 7], 5), (7, [5, 6, 7], 7)],
)
def test_which_class_has_no_node(benign, names, expected):
    inputs, labels = flows(300)
    y = np.array(names)[np.unique(labels, return_inverse=True)[1]]
    fitted = HierarchyClassifier(benign, random_state=0).fit(inputs.T, y)
    assert set(fitted.bundle_.attack_types) == {str(name) for name in names if name != expected}
    assert fitted.score(inputs.T, y) > 0.9
