import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.federation.tables import table
from wardwatch.federation.simulation import Prices, simulate
from wardwatch_models.errors import InputError
from wardwatch_models.federation.scenario import Cast, deal
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Choices
from wardwatch_models.records.training import load

ELM = {"method": "elm", "changes": ["units=100"]}


def loaded(frame, **choices):
    return load(frame, "label", Choices(**choices), lambda message: None)


def test_the_command_reports_scores_use_and_estimates(wardwatch, tmp_path):
    table(1, 3000, spread=1.5).rename({"measure a": "<b>"}).write_csv(tmp_path / "a<i>.csv")
    options = "--label", "label", "--method", "elm", "--sites", 5, "--rounds", 3, "--poisoned", 0.2, "--json"
    options += "--split", "even"
    prices = "--watts", 36, "--price-kwh", 1000, "--price-ledger-gb", 1e6, "--report", tmp_path / "report.html"
    result = json.loads(wardwatch("federate", "simulate", tmp_path / "a<i>.csv", *options, *prices).stdout)
    for score in ("accuracy", "macro_f1"):
        assert result[f"local_{score}"] < result[score]
        assert result[score] > result[f"pooled_{score}"] - 0.02
    training = [each for each in result["history"] if each["purpose"] == "training"]
    assert {site for each in training for site in each["left_out"]} == set(result["poisoned"])
    assert all(each["network_bytes"] > 2 * 5 * 3000 * 4 and each["ledger_bytes"] > 1000 for each in training)
    assert result["energy_wh"] == pytest.approx(result["cpu_seconds"] / 100)
    assert result["cost"] == pytest.approx(result["energy_wh"] + result["ledger_bytes"] / 1000)
    page = (tmp_path / "report.html").read_text()
    assert page.count("<circle") == 6
    assert "a&lt;i&gt;.csv" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--poisoned", 20), "share"),
        (("--exact",), "elm"),
        (("--epsilon", "nan"), "epsilon"),
        (("--sites", 1), "sites"),
    ],
)
def test_bad_usage_is_named_before_any_work(wardwatch, options, cause):
    assert cause in wardwatch("federate", "simulate", "absent.csv", *options, status=2).stderr


def test_the_same_seed_gives_the_same_scores_and_no_price_gives_no_cost():
    dataset = loaded(table(1, 600, spread=2))
    first, again, other = (
        simulate(dataset, Terms.of(sites=3, rounds=2, seed=seed, **ELM), Cast()) for seed in (1, 1, 2)
    )
    assert first["per_site"] == again["per_site"] != other["per_site"]
    assert first["per_class"] == again["per_class"]
    assert (first["cost"], first["energy_wh"]) == (None, None)


def test_the_exact_elm_scores_as_the_pooled_one():
    result = simulate(loaded(table(1, spread=2)), Terms.of(sites=6, exact=True, **ELM), Cast())
    assert (result["rounds"], result["macro_f1"]) == (1, result["pooled_macro_f1"])


def test_ordered_rows_gain_from_context():
    """An attack shows only in the first row of its run."""
    rng = np.random.default_rng(0)
    attack = (rng.random(700) < 0.2).repeat(4)
    onset = attack & (np.arange(len(attack)) % 4 == 0)
    frame = pl.DataFrame(
        {"spike": onset * 9.0, "noise": rng.random(len(attack)), "label": np.where(attack, "bad", "ok")}
    )
    flat, ordered = (
        simulate(loaded(frame, ordered=each), Terms.of(sites=3, rounds=3, ordered=each, **ELM), Cast())
        for each in (False, True)
    )
    assert "context" in [each["purpose"] for each in ordered["history"]]
    assert ordered["macro_f1"] > flat["macro_f1"] + 0.15


def test_a_private_federation_still_learns():
    result = simulate(loaded(table(1, 2000)), Terms.of(sites=2, rounds=3, epsilon=4, **ELM), Cast("even"))
    assert [each["purpose"] for each in result["history"]] == ["training"] * 3
    assert result["accuracy"] > 0.85


def test_too_few_rows_and_half_a_price_are_refused():
    with pytest.raises(InputError, match="too few for 40 sites"):
        simulate(loaded(table(1, 100)), Terms.of(sites=40, **ELM), Cast())
    with pytest.raises(InputError, match="--watts"):
        Prices(kwh=0.3)


@given(st.integers(2, 30), st.integers(4, 60), st.sampled_from(["even", "skewed"]), st.integers(0, 99))
def test_every_site_is_dealt_rows(sites, each, split, seed):
    rng = np.random.default_rng(seed)
    assert np.bincount(deal(rng.integers(3, size=sites * each), sites, split, rng), minlength=sites).min() >= 2
