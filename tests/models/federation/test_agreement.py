import json

import numpy as np
import polars as pl
import pytest

from tests.federation.tables import CLASSES, table
from wardwatch_models.errors import InputError
from wardwatch_models.federation.agreement import Columns, Ranges
from wardwatch_models.federation.coordinator import Update
from wardwatch_models.federation.parcel import Parcel
from wardwatch_models.federation.participant import Participant, prepare
from wardwatch_models.federation.terms import Terms

SMALL = {"method": "elm", "changes": ["units=50"], "until_training": True}


def test_sites_that_spell_order_and_lack_things_differently_agree(holding, federate):
    first = table(1).with_columns(own=pl.col("measure a") ** 2, rare=pl.lit(0))
    second = table(2, classes=CLASSES[:2]).with_columns(pl.col("label").replace({"benign": "Normal", "flood": "FLOOD"}))
    second = (
        second.with_columns(rare=pl.lit(0))
        .select(reversed([*second.columns, "rare"]))
        .rename({"measure b": "Measure B"})
    )
    third = table(3, classes=CLASSES[:1]).drop("measure e").with_columns(rare=pl.col("measure a").abs())
    sites = [holding(frame) for frame in (first, second, third)]
    shared, outcomes = federate(sites, **SMALL)
    assert not any(outcome.left_out for outcome in outcomes)
    assert shared.agreed["classes"] == list(CLASSES)
    assert set(shared.agreed["numbers"]) == {*(f"measure {letter}" for letter in "abcde"), "rare"}
    prepared = [prepare(site, shared).rows for site in sites]
    assert prepared[0].features == prepared[1].features == prepared[2].features
    assert [np.unique(rows.raw.y).tolist() for rows in prepared] == [[0, 1, 2], [0, 1], [0]]
    at = [feature.name for feature in prepared[1].features].index("measure b")
    assert np.allclose(prepared[1].raw.x[:, 0, at], second["Measure B"])


def test_nothing_that_a_site_sends_holds_a_value_of_one_row(holding, federate):
    frame = table(1).with_columns(service=pl.when(pl.int_range(pl.len()) < 2).then(pl.lit("lone")).otherwise("service"))
    sent = []

    class Overheard(Participant):
        def answer(self, shared):
            sent.append(super().answer(shared))
            return sent[-1]

    federate([Overheard(holding(frame)), holding(table(2))], **SMALL)
    text, numbers = b"".join(update.content for update in sent).decode(), []
    for update in sent:
        json.loads(update.content, parse_float=lambda number: numbers.append(float(number)))
    assert "mqtt" in text
    assert not any(secret in text for secret in ("lone", "src_ip", "10.0.1."))
    extremes = [extreme(frame[f"measure {letter}"]) for letter in "abcde" for extreme in (min, max)]
    assert np.abs(np.subtract.outer(extremes, numbers)).min() > 1e-5


def test_one_site_cannot_stretch_a_range_without_bound_but_is_heard_within_it():
    honest = Ranges(features=[(0, 10, 1), (0, 0, 1)])
    merged = Ranges.merge([honest, honest, Ranges(features=[(-1e30, 1e30, 1e-9), (0, 7, 1)])], Terms.of(sites=3))
    assert merged["high"] == [pytest.approx(10_000, rel=0.01), 7]
    assert merged["low"][0] > -1000
    assert merged["knee"] == [1, 1]


def test_a_claimed_count_moves_the_class_shares_only_so_far():
    def site(attacks):
        return Columns(kind="table", classes={"benign": 900, "dos": attacks}, numbers={"a": 1}, varying=["a"])

    assert Columns.merge([site(100)] * 4 + [site(10**12)], Terms.of(sites=5))["shares"][1] == pytest.approx(0.4)


@pytest.mark.parametrize("facts", [{}, {"features": [[0, 1, 1]]}, {"features": [[0, float("nan"), 1]]}])
def test_a_site_whose_summary_does_not_fit_is_left_out(holding, federate, facts):
    class Confused(Participant):
        def answer(self, shared):
            return Update(Parcel(facts).pack(), 1) if shared.purpose == "ranges" else super().answer(shared)

    shared, outcomes = federate([holding(table(1)), holding(table(2)), Confused(holding(table(3)))], **SMALL)
    assert [list(outcome.left_out) for outcome in outcomes] == [[], ["site-2"], []]
    assert shared.purpose == "training"


def test_sites_with_nothing_in_common_are_told_so(holding, federate):
    other = table(2).drop("service").rename(lambda name: name.replace("measure", "size"))
    with pytest.raises(InputError, match="columns that most sites have"):
        federate([holding(table(1)), holding(other)], **SMALL)
    with pytest.raises(InputError, match="but the benign one"):
        federate([holding(table(seed, classes=CLASSES[:1])) for seed in (1, 2)], **SMALL)
