import numpy as np
import onnx
import pytest
import torch

from tests.models.samples import CLASSES, FEATURES, arrays, quick
from wardwatch_models import METHODS
from wardwatch_models.detectors.lstm import Lstm
from wardwatch_models.training.pipeline import Training


@pytest.fixture(scope="module", params=[(method, steps) for method in METHODS for steps in (1, 3)], ids=str)
def trained(request):
    method, steps = request.param
    training = Training(method, *arrays(steps=steps), FEATURES, CLASSES, "benign", quick(method, weigher="rusboost"))
    model = training.detector()
    return training, model, training.finish(model), *arrays(600, steps, seed=1)


def test_it_learns_with_and_without_the_likelihood_stage(trained):
    _, _, bundle, x, y = trained
    assert (bundle.detector(x)["probabilities"].argmax(axis=1) == y).mean() > 0.97
    assert (bundle.score(x).argmax(axis=1) == y).mean() > 0.98


def test_the_graph_matches_the_training_form(trained):
    training, model, bundle, x, _ = trained
    outputs, scaled = bundle.detector(x), training.scaling(x)
    # A forest's vote can flip where a value lies within a rounding of a threshold.
    differing = np.abs(outputs["probabilities"] - model.probabilities(scaled)).max(axis=1) > 1e-4
    assert differing.sum() <= (2 if bundle.method == "mcerf" else 0)
    if bundle.method == "ae-lstm":
        np.testing.assert_allclose(outputs["anomaly"][:, 0], model.in_chunks(model.anomaly, scaled), atol=1e-5)


def test_every_method_has_the_same_signature(trained):
    training, _, bundle, _, _ = trained
    model = onnx.load_from_string(bundle.onnx)
    onnx.checker.check_model(model, full_check=True)
    shapes = {
        tensor.name: [size.dim_param or size.dim_value for size in tensor.type.tensor_type.shape.dim]
        for tensor in (*model.graph.input, *model.graph.output)
    }
    assert shapes == {
        "rows": ["batch", training.schema.steps, 6],
        "probabilities": ["batch", 3],
        "anomaly": ["batch", 1],
    }


def test_a_row_does_not_depend_on_its_batch(trained):
    _, _, bundle, x, _ = trained
    outputs, scores = bundle.detector(x), bundle.score(x)
    for part in (slice(0, 1), slice(5, 6), slice(7, 10), slice(13, 30), slice(251, 600)):
        assert all(np.array_equal(values, outputs[name][part]) for name, values in bundle.detector(x[part]).items())
        assert np.array_equal(bundle.score(x[part]), scores[part])


def test_attacks_are_more_anomalous_than_benign_rows(trained):
    _, _, bundle, x, y = trained
    anomaly = bundle.detector(x)["anomaly"]
    assert np.median(anomaly[y > 0]) > np.quantile(anomaly[y == 0], 0.9)


def test_weights_carry_a_detector_to_another_site(trained):
    training, model, _, x, _ = trained
    other, scaled = training.untrained(), training.scaling(x)
    assert not np.array_equal(other.in_chunks(other, scaled), model.in_chunks(model, scaled))
    other.set_weights(model.weights())
    assert np.array_equal(other.in_chunks(other, scaled), model.in_chunks(model, scaled))


def test_summed_moments_give_the_pooled_elm():
    training = Training("elm", *arrays(), FEATURES, CLASSES, "benign", quick("elm", weigher="rusboost"))
    pooled, joined, rows = training.untrained(), training.untrained(), training.scaled
    pooled.learn(rows, rows, 0)
    sites = [joined.moments(rows[np.arange(site, len(rows), 3)]) for site in range(3)]
    joined.solve(*map(sum, zip(*sites, strict=True)), len(rows))
    np.testing.assert_allclose(joined.weights()["output"], pooled.weights()["output"], atol=1e-4)


def test_the_lstm_is_pytorchs():
    ours, theirs, x = Lstm(5, 7), torch.nn.LSTM(5, 7, batch_first=True), torch.randn(9, 4, 5)
    weights = {"weight_ih_l0": ours.entry.weight, "weight_hh_l0": ours.recurrent.weight}
    theirs.load_state_dict(weights | {"bias_ih_l0": ours.entry.bias, "bias_hh_l0": torch.zeros(28)})
    torch.testing.assert_close(ours(x), theirs(x)[0][:, -1])
