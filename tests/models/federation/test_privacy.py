import numpy as np
import pytest
from opacus.accountants import PRVAccountant

from tests.federation.tables import table
from wardwatch_models import METHODS
from wardwatch_models.federation import privacy
from wardwatch_models.federation.audit import audit, membership
from wardwatch_models.federation.coordinator import opening
from wardwatch_models.federation.learners import Weights
from wardwatch_models.federation.parcel import Parcel
from wardwatch_models.federation.participant import Participant, initial, prepare, public_set
from wardwatch_models.federation.terms import Terms


@pytest.fixture
def private(holding):
    def start(method, **terms):
        terms = Terms.of(**{"method": method, "sites": 2, "epsilon": 2, "rounds": 100, "changes": ["units=24"]} | terms)
        return opening(terms, public_set(holding(table(9, 200)), terms))

    return start


@pytest.mark.filterwarnings("ignore:Optimal order")
@pytest.mark.parametrize(("epsilon", "rows"), [(1, 20_000), (8, 1000)])
def test_another_accountant_finds_the_budget_kept_and_mostly_used(epsilon, rows):
    terms, accountant = Terms.of(sites=2, rounds=7, epsilon=epsilon), PRVAccountant()
    accountant.history = [(privacy.noise_for(terms, rows), 256 / rows, privacy.steps_in_a_round(terms) * 7)]
    assert 0.75 * epsilon < accountant.get_epsilon(terms.delta, eps_error=0.05) <= epsilon


@pytest.mark.parametrize("method", METHODS)
def test_no_row_moves_a_step_by_more_than_the_bound(holding, private, method):
    shared = private(method)
    rows = prepare(holding(table(1, 70)), shared).scaled(slice(None))
    weights = Weights(initial(shared.terms, shared.agreed, 1))
    weights.go_to(np.random.default_rng(0).normal(0, 0.5, len(shared.weights)).astype(np.float32)).eval()
    learner = privacy.PrivateDescent(weights, rows, shared, np.random.default_rng(0))
    whole = learner.clipped_sum(rows)
    moves = [float((whole - learner.clipped_sum(rows[np.arange(70) != at])).norm()) for at in range(0, 70, 7)]
    assert 0.5 < max(moves) <= 1.001


def test_the_noise_is_as_large_as_the_accountant_asks(holding, private, monkeypatch):
    shared, seen = private("efl-lstm"), []
    rows = prepare(holding(table(1, 600)), shared).scaled(slice(None))
    weights = Weights(initial(shared.terms, shared.agreed, 1))
    learner = privacy.PrivateDescent(weights, rows, shared, np.random.default_rng(0))
    nothing = learner.clipped_sum(rows[np.arange(0)])
    monkeypatch.setattr(learner, "clipped_sum", lambda batch: seen.append(len(batch)) or nothing.clone())
    learner.update(shared)
    noise = np.concatenate([values.grad.flatten() for values in weights.model.parameters()])
    assert noise.std() == pytest.approx(privacy.noise_for(shared.terms, 600), rel=0.05)
    assert len(seen) == privacy.steps_in_a_round(shared.terms)
    assert len(set(seen)) > 1, "batches of a fixed size are not what the accountant assumes"


def test_a_private_update_has_fresh_noise_and_reports_nothing_else(holding, private):
    shared, site = private("elm"), holding(table(1, 300))
    first, second = (Parcel.unpack(Participant(site).answer(shared).content) for _ in range(2))
    assert first.facts == {}
    assert not np.array_equal(first.values, second.values)


def test_membership_is_not_mistaken_for_a_difference_between_classes():
    y = np.repeat([0, 1, 0, 1], [90, 10, 10, 90])
    assert membership(y[:100].astype(float), y[100:].astype(float), y) == 0
    assert membership(y[:100] - 0.1, y[100:].astype(float), y) == 1


@pytest.mark.parametrize("method", ["elm", pytest.param("efl-lstm", marks=pytest.mark.slow)])
def test_each_attack_of_the_audit_succeeds_on_its_control(holding, method):
    terms = Terms.of(method=method, sites=2, rounds=2, changes=["units=300"] * (method == "elm"))
    result = audit(holding(table(1, 3000)).dataset, terms)
    control, measured = result["control"], result["federation"]
    assert control.pop("privacy_score") < 0.5 < measured["privacy_score"]
    assert min(control.values()) > 0.25
    assert measured["membership"] < 0.1
