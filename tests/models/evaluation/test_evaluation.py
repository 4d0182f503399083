import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from tests.models.samples import QUICK, table
from wardwatch_models import Choices, InputError, Plan, evaluate, predict, train
from wardwatch_models.evaluation.curves import roc
from wardwatch_models.evaluation.metrics import attack_summary, summary


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=300)
    predicted, score = (
        np.where(rng.random(300) < 0.6, y, rng.integers(5, size=300)),
        (y + rng.normal(size=300)).round(1),
    )
    ours, binary = summary(y, predicted, "abcdef"), attack_summary(y > 0, predicted > 0)
    assert ours["macro_f1"] == pytest.approx(metrics.f1_score(y, predicted, average="macro"))
    assert ours["weighted_f1"] == pytest.approx(metrics.f1_score(y, predicted, average="weighted"))
    assert ours["mcc"] == pytest.approx(metrics.matthews_corrcoef(y, predicted))
    assert ours["kappa"] == pytest.approx(metrics.cohen_kappa_score(y, predicted))
    assert binary["fdr"] == pytest.approx(1 - metrics.precision_score(y > 0, predicted > 0))
    assert binary["fpr"] == pytest.approx(1 - metrics.recall_score(y == 0, predicted == 0))
    area, curve = roc(y > 0, score)
    assert area == pytest.approx(metrics.roc_auc_score(y > 0, score))
    assert (curve[0], curve[-1]) == ([0, 0], [1, 1])


def test_the_report_agrees_with_the_predictions(table_bundle):
    records = table(400, seed=2).with_columns(
        pl.when(pl.col("n") < 40).then(pl.lit("Normal")).otherwise("kind").alias("kind")
    )
    result, verdicts = evaluate(table_bundle, records), predict(table_bundle, records)
    assert result["accuracy"] == pytest.approx((verdicts["prediction"] == records["kind"]).mean())
    false_alarms = ((verdicts["likelihood"] >= 0.9) & (records["kind"] == "Normal")).sum()
    assert result["alarms"]["false_alarms"] == false_alarms > 0
    assert result["comparison"][0]["accuracy"] == pytest.approx((records["kind"] == "Normal").mean())
    assert result["comparison"][1]["accuracy"] > 0.9
    assert result["robustness"]["score"] > 0.95


def test_scoring_the_training_rows_is_pointed_out(table_bundle):
    for seed, doubted in ((0, True), (1, False)):
        assert any("trained on" in line for line in evaluate(table_bundle, table(seed=seed))["warnings"]) == doubted


def test_one_class_and_blank_labels_still_give_a_report(table_bundle):
    records = table().filter(kind="Normal").head(50).with_columns(kind=pl.Series([None, "NORMAL"] * 25))
    result = json.loads(json.dumps(evaluate(table_bundle, records), allow_nan=False))
    assert (result["rows"], result["auc"], result["attack"]["recall"]) == (25, None, None)
    assert "25 rows have no label and are not scored" in result["warnings"]


def test_labels_of_another_kind_are_refused(table_bundle):
    with pytest.raises(InputError, match="none of its labels"):
        evaluate(table_bundle, table(), label="bad")


def test_a_family_left_out_of_training_is_scored_apart():
    bundle = train(table(), "kind", Choices(leave_out=["port scan"]), Plan(refit=False, changes=QUICK))
    assert bundle.classes == ("Normal", "DoS")
    family = bundle.metrics["test"]["unseen_families"]["Port Scan"]
    assert family["rows"] == (table()["kind"] == "Port Scan").sum()
    assert family["detected"] < 0.5
