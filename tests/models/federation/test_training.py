from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.federation.tables import CLASSES, table
from wardwatch_models import METHODS, evaluate, predict
from wardwatch_models.federation.finishing import finish, try_out
from wardwatch_models.federation.learners import Weights, class_weighted
from wardwatch_models.federation.participant import initial, prepare, public_set
from wardwatch_models.federation.poisoning import Poisoner
from wardwatch_models.federation.refinement import PublicSet
from wardwatch_models.federation.terms import Terms

QUICK = ["min_updates=120", "epochs=1", "trees=15", "forest_trees=5"]
ELM = {"method": "elm", "changes": ["units=100", "trees=15"]}


def accuracy(holding, shared):
    rows = prepare(holding(table(99, 600)), shared).scaled(slice(None))
    model = Weights(initial(shared.terms, shared.agreed, 1)).go_to(shared.weights)
    return (model.probabilities(rows.x).argmax(axis=1) == rows.y).mean()


@pytest.mark.parametrize("method", METHODS)
def test_a_sites_bundle_finds_a_class_that_only_others_have(holding, federate, method):
    held = CLASSES, CLASSES[:2], CLASSES[:1], CLASSES
    sites = [holding(table(seed, 500, classes)) for seed, classes in enumerate(held)]
    shared, outcomes = federate(sites, method=method, rounds=4, changes=QUICK + ["units=100"] * (method == "elm"))
    assert not any(outcome.left_out for outcome in outcomes), "an honest site was shut out for being different"
    fresh = table(99, 300)
    for site, lacking in zip(sites[:3], ([], ["scan"], ["flood", "scan"]), strict=True):
        bundle = finish(site, shared, {"name": "trial"})
        assert bundle.metadata["federation"]["lacking"] == lacking
        assert (predict(bundle, fresh)["prediction"] == fresh["label"]).mean() > 0.9
    assert evaluate(bundle, fresh)["accuracy"] > 0.9


def test_the_exact_elm_is_the_pooled_one(holding, federate):
    sites = [holding(table(seed, rows, CLASSES[: 2 + seed % 2])) for seed, rows in enumerate((100, 300, 2000))]
    shared, _ = federate(sites, exact=True, **ELM)
    parts = [prepared.scaled(~prepared.validation) for prepared in (prepare(site, shared) for site in sites)]
    pooled = replace(
        parts[0], **{name: np.concatenate([getattr(p, name) for p in parts]) for name in ("x", "y", "weight")}
    )
    model = initial(shared.terms, shared.agreed, 1)
    model.learn(class_weighted(pooled, shared), pooled, 0)
    assert shared.trained == 1
    assert np.allclose(shared.weights, model.weights()["output"].ravel(), atol=1e-5)


@pytest.mark.parametrize("attack", ["mix", "label-flip", "sign-flip", "scaled"])
def test_a_poisoned_site_is_left_out_from_the_first_round(holding, federate, attack):
    sites = [holding(table(seed, 400)) for seed in range(5)]
    shared, outcomes = federate([Poisoner(sites[0], 0, attack), *sites[1:]], rounds=6, **ELM)
    assert [list(outcome.left_out) for outcome in outcomes[3:]] == [["site-0"]] * 6
    assert accuracy(holding, shared) > accuracy(holding, federate(sites, rounds=6, **ELM)[0]) - 0.01


def test_plain_averaging_falls_to_the_same_attack(holding, federate):
    sites = [holding(table(seed, 400)) for seed in range(5)]
    shared, _ = federate([Poisoner(sites[0], 0, "scaled"), *sites[1:]], rounds=6, rule="fedavg", **ELM)
    assert accuracy(holding, shared) < 0.6


@pytest.mark.parametrize("refine", ["mixing", "weights"])
def test_refinement_lowers_the_error_on_the_public_set(holding, federate, refine):
    sites = [holding(table(seed, 60, spread=2.5)) for seed in range(4)]
    public = public_set(holding(table(9, 400, spread=2.5)), Terms.of(sites=4, refine=refine, **ELM))
    rows = PublicSet.unpack(public, 100, 3)
    plain, refined = (federate(sites, public, rounds=1, refine=each, **ELM)[0] for each in ("none", refine))
    errors = [(rows.scores(shared.weights).argmax(axis=0) != rows.y).sum() for shared in (plain, refined)]
    assert errors[1] < errors[0]


def test_a_site_adopts_a_model_only_if_it_is_no_worse(holding, federate):
    sites = [holding(table(seed, 600)) for seed in range(2)]
    shared, _ = federate(sites, rounds=2, **ELM)
    good = finish(sites[0], shared, {})
    muddled = [holding(table(seed, 600).drop("service").with_columns(pl.col("label").shuffle(0))) for seed in range(2)]
    bad = finish(muddled[0], federate(muddled, rounds=1, **ELM)[0], {})
    assert try_out(sites[0], shared, good, bad).adopt
    assert try_out(sites[0], shared, good, good).adopt
    worse = finish(holding(table(0, 600).with_columns(pl.col("label").shuffle(0))), shared, {})
    assert not try_out(sites[0], shared, worse, good).adopt
