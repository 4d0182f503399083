import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.samples import episodes, table
from wardwatch_models import InputError, Predictor, predict
from wardwatch_models.records.context import Context
from wardwatch_models.records.encoding import Encoding


def test_labels_come_back_as_they_were_written(table_bundle):
    records = table(300, seed=3)
    verdicts = Predictor(table_bundle).predict(records)
    assert (verdicts["prediction"] == records["kind"]).mean() > 0.98
    assert ((verdicts["likelihood"] > 0.5) == (records["kind"] != "Normal")).mean() > 0.98


def test_leaks_column_order_and_case_change_nothing(table_bundle):
    records = table(300, seed=3)
    other = records.drop("n", "kind").with_columns(pl.col("from", "bad").reverse(), pl.col("proto").str.to_lowercase())
    assert predict(table_bundle, other.select(other.columns[::-1]).rename(str.upper)).equals(
        predict(table_bundle, records)
    )


def test_no_row_is_dropped_for_what_its_cells_hold(table_bundle):
    odd = table(5).with_columns(
        packets=pl.Series(["inf", None, "1e300", "-4", "n/a"]), proto=pl.Series(["SCTP", None, "", " tcp ", "=1+1"])
    )
    verdicts = predict(table_bundle, odd)
    assert verdicts.height == 5
    assert verdicts["likelihood"].is_between(0, 1).all()
    assert predict(table_bundle, table().clear()).columns == ["prediction", "likelihood"]


def test_a_missing_column_is_named(table_bundle):
    with pytest.raises(InputError, match="missing column 'ports'"):
        predict(table_bundle, table().drop("ports"))


def test_a_traffic_bundle_cannot_score_a_table(bundle):
    with pytest.raises(InputError, match="not trained on a table"):
        Predictor(bundle)


def test_context_finds_attacks_that_no_single_row_shows(ordered_bundle):
    scores = {row["name"]: row["attack_f1"] for row in ordered_bundle.metrics["test"]["comparison"]}
    assert scores["With likelihood stage"] > 0.95
    assert scores["Plain XGBoost"] < 0.5


@given(st.integers(1, 299))
def test_context_looks_only_backwards_and_crosses_batches(ordered_bundle, cut):
    records = episodes(300, seed=1)
    whole = predict(ordered_bundle, records)
    assert predict(ordered_bundle, records[:cut]).equals(whole[:cut])
    assert predict(ordered_bundle, [records[:cut], records[cut:]]).equals(whole)


def test_a_long_batch_is_scored_in_parts_that_join_up(ordered_bundle):
    records = episodes(9000, seed=1)
    assert predict(ordered_bundle, records).equals(Predictor(ordered_bundle).predict(records))


def test_context_holds_recent_extremes_and_the_rows_since_an_event():
    x = np.column_stack([np.random.default_rng(0).random(100), np.arange(100) == 5]).astype(np.float32)
    *extremes, since = Context.fit(x).columns(x)
    assert extremes[2][:, 0].tolist() == [x[max(0, row - 3) : row + 1, 0].min() for row in range(100)]
    assert extremes[5][:, 0].tolist() == [x[max(0, row - 15) : row + 1, 0].max() for row in range(100)]
    assert (32 * since[:, 0]).tolist() == [32] * 5 + [*range(32)] + [32] * 63


def test_missing_values_and_unseen_categories_are_encoded():
    encoding = Encoding.fit(pl.DataFrame({"*": [1.0, 3.0, 8.0, None], "^b$": ["x", "X", "y", None]}), ordered=False)
    assert [feature.name for feature in encoding.features()] == [
        "*",
        "* (missing)",
        "^b$ = x",
        "^b$ = (blank)",
        "^b$ = y",
    ]
    rows = encoding.rows(pl.DataFrame({"*": [None, 2.0], "^b$": ["Y", "new"]}))
    assert rows.tolist() == [[3, 1, 0, 0, 1], [2, 0, 0, 0, 0]]
