from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.samples import CLASSES, FEATURES, arrays, quick
from wardwatch_models import METHODS, InputError, Settings, fit
from wardwatch_models.evaluation.curves import calibration
from wardwatch_models.records.encoding import paired
from wardwatch_models.settings import parse_changes
from wardwatch_models.training.examples import Examples
from wardwatch_models.training.pairs import find_pairs
from wardwatch_models.training.pipeline import Training
from wardwatch_models.training.resampling import resample
from wardwatch_models.training.scaling import Scaling
from wardwatch_models.training.splits import positions
from wardwatch_models.training.tuning import tune
from wardwatch_models.training.weights import select, weigh


def scaled_examples():
    x, y = arrays()
    return Examples(Scaling.fit(x)(x), y, np.ones(len(y), np.float32), 3, 0)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1), st.integers(0, 99))
def test_a_group_is_never_divided(rows, seed):
    y, groups = np.array(rows).T
    places = positions(y, groups, seed)
    assert ((places >= 0) & (places < 1)).all()
    assert all(len(set(places[groups == group])) == 1 for group in groups)


def test_a_part_holds_its_share_of_each_class():
    y = np.repeat([0, 1, 2], [1000, 100, 10])
    assert np.bincount(y[positions(y, None, 0) >= 0.8]).tolist() == [200, 20, 2]


def test_scaling_maps_the_training_range_onto_0_to_1_and_clips():
    x, _ = arrays()
    scaling = Scaling.fit(x)
    np.testing.assert_allclose(scaling(x).min(axis=(0, 1)), 0, atol=1e-6)
    np.testing.assert_allclose(scaling(x + 1e9).min(axis=(0, 1)), [1, 1, 1, 1, 1, 0], atol=1e-6)


def test_rusboost_weighs_the_features_that_tell_classes_apart():
    assert select(weigh("rusboost", scaled_examples(), 0), 0.8).tolist() == [0, 1]


def test_the_autoencoder_weighs_the_features_that_vary():
    rows = scaled_examples()
    rows.x[:, :, 4] *= 0.01
    weights = weigh("autoencoder", rows, 0)
    assert weights.sum() == pytest.approx(1)
    assert weights[:4].min() > 10 * weights[4] > weights[5] == 0


def test_resampling_evens_the_classes_with_rows_like_their_own():
    rows = scaled_examples()
    even = resample(rows, 0)
    assert np.bincount(even.y).tolist() == [300, 300, 300]
    assert even.x[even.y == 2, :, 1].min() >= rows.x[rows.y == 2, :, 1].min()


def test_features_that_are_not_selected_or_offered_are_not_read():
    settings = quick("efl-lstm", select=0.8, tree_features=("packets", "ports"))
    bundle = fit("efl-lstm", *arrays(), FEATURES, CLASSES, "benign", settings)
    x, _ = arrays(100, seed=1)
    assert np.array_equal(bundle.score(x), bundle.score(x * [1, 1, 0, 0, 0, 0]))
    assert [facts.name for facts in bundle.graph.features if facts.selected] == ["packets", "ports"]


def test_likelihoods_are_calibrated_where_classes_overlap():
    rng = np.random.default_rng(0)
    x = rng.random((12_000, 2))
    y = (rng.random(len(x)) < x[:, 0] ** 2).astype(int)
    settings = quick("elm", folds=3, detector_folds=2, weigher="rusboost", depth=3)
    bundle = fit("elm", x[:4000], y[:4000], ["a", "b"], ["benign", "attack"], "benign", settings)
    assert calibration(y[4000:] == 1, bundle.attack_likelihood(bundle.score(x[4000:])))["error"] < 0.035


@pytest.mark.parametrize("method", METHODS)
def test_each_papers_settings_train(method):
    settings = replace(Settings.paper(method), trees=10, folds=2, epochs=6, forest_trees=5, weigher="rusboost")
    bundle, (x, y) = fit(method, *arrays(400, 1), FEATURES, CLASSES, "benign", settings), arrays(200, 1, seed=1)
    assert (bundle.score(x).argmax(axis=1) == y).mean() > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_handful_of_rows_still_gives_a_bundle(method):
    settings = quick(method, folds=3, detector_folds=2, resample=True, min_updates=5, weigher="rusboost")
    bundle = fit(method, [[1.0], [2.0], [900.0]], [0, 0, 2], ["packets"], CLASSES, "benign", settings)
    np.testing.assert_allclose(bundle.score([[5.0]]).sum(), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.zeros(900, int)}, "at least one other class"),
        ({"y": np.full(900, 3)}, "one index"),
        ({"benign": "fine"}, "not among"),
        ({"sample_weight": np.zeros(900)}, "positive"),
        ({"groups": [1, 2]}, "groups"),
        ({"method": "svm"}, "no method"),
    ],
)
def test_unusable_arguments_are_named(change, cause):
    x, y = arrays()
    arguments = {"method": "elm", "x": x, "y": y, "features": FEATURES, "classes": CLASSES, "benign": "benign"}
    with pytest.raises(InputError, match=cause):
        fit(**arguments | change)


def test_the_ratio_that_decides_the_label_is_found():
    x = np.random.default_rng(0).lognormal(0, 2, (3000, 12)).astype(np.float32)
    y = (x[:, 1] / x[:, 3] > 2).astype(int)
    assert {(1, "/", 3), (3, "/", 1)} & set(find_pairs(x, y, 0))
    assert np.isfinite(paired(np.array([[1e30, 0]], np.float32), [(0, "/", 1), (0, "*", 0)])).all()


def test_tuning_improves_on_poor_settings(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))  # so that a slow machine gets as many trials
    training = Training("elm", *arrays(), FEATURES, CLASSES, "benign", quick("elm", ridge=0.1, units=6, spread=0.3))
    settings, account = tune(training, 200, "spider-monkey")
    assert max(account["scores"]) > account["scores"][0]
    assert settings != training.settings
    assert next(ticks) < 210


def test_settings_are_read_from_text_and_checked():
    changes = parse_changes(["Tree-Rate = 0.2", "resample=TRUE", "schedule=step", "epochs=3"])
    assert changes == {"tree_rate": 0.2, "resample": True, "schedule": "step", "epochs": 3}
    for text in ("speed=1", "epochs=2.5", "schedule=fast", "leaves=999", "dropout=nan"):
        with pytest.raises(InputError, match=text.partition("=")[0]):
            Settings.of("elm", **parse_changes([text]))
