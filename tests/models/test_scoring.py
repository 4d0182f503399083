import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays as any_arrays

from tests.models.samples import arrays
from wardwatch_models import InputError, Settings
from wardwatch_models.training.boosting import export, grow
from wardwatch_models.training.examples import Examples
from wardwatch_models.trees import Trees


@pytest.mark.parametrize("leaves", [2, 20, 256])
def test_both_ways_of_scoring_trees_agree_with_xgboost(leaves):
    rng = np.random.default_rng(leaves)
    x, y = rng.normal(size=(3000, 5)).astype(np.float32), rng.integers(3, size=3000)
    rows = Examples(x[:, None], y, np.ones(len(y), np.float32), 3, 0)
    booster = grow(x, rows, Settings(trees=5, depth=20, leaves=leaves, min_child_weight=0, column_share=1), 0)
    trees = Trees(export(booster, x, np.arange(5), 3), 5, 3)
    vectorised = trees(x[:, :3], x[:, 3:])
    trees.expect(10**12)
    assert np.array_equal(trees(x[:, :3], x[:, 3:]), vectorised)
    np.testing.assert_allclose(vectorised, booster.inplace_predict(x), atol=1e-4)


def test_a_threshold_lies_between_the_classes():
    x, y = np.repeat([[0.0], [10.0]], 50, axis=0).astype(np.float32), np.repeat([0, 1], 50)
    booster = grow(x, Examples(x[:, None], y, np.ones(100, np.float32), 2, 0), Settings(trees=1), 0)
    assert export(booster, x, np.arange(1), 2)["trees"][0]["threshold"] == [5]


@given(any_arrays(np.float32, (4, 3, 6), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
def test_any_finite_rows_give_probabilities(bundle, x):
    assert all(np.isfinite(values).all() for values in bundle.detector(x).values())
    np.testing.assert_allclose(bundle.score(x).sum(axis=1), 1, atol=1e-5)


def test_the_likelihood_step_needs_only_the_last_step(bundle):
    x, _ = arrays(20)
    outputs = bundle.detector(x)
    assert np.array_equal(bundle.likelihood(x[:, -1], outputs), bundle.score(x))
    with pytest.raises(InputError, match="do not belong"):
        bundle.likelihood(x[:5], outputs)


def test_no_rows_give_no_answers(bundle):
    assert bundle.score(np.empty((0, 3, 6))).shape == (0, 3)


def test_many_rows_give_the_same_answers_as_few(bundle):
    x, _ = arrays(17_000)
    assert np.array_equal(bundle.score(x)[-700:], bundle.score(x[-700:]))
