import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardwatch_models.errors import InputError
from wardwatch_models.federation.coordinator import Update, advance
from wardwatch_models.federation.parcel import Parcel
from wardwatch_models.federation.rules import RULES, Ballot
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms

SIZE = 40
ROBUST = [name for name in RULES if name != "fedavg"]


def alike(sites, seed=0):
    return (1 + np.random.default_rng(seed).normal(0, 0.2, (sites, SIZE))).astype(np.float32)


def ballot(updates, claims=None, suspicion=None, breadths=None):
    ones = np.ones(len(updates))
    claims, breadths = (ones if given is None else np.array(given, float) for given in (claims, breadths))
    return Ballot(
        updates, claims, breadths, np.zeros(SIZE, np.float32), SIZE, 0 * ones if suspicion is None else suspicion
    )


def test_the_textbook_rules_give_their_textbook_values():
    updates = np.array([1, 2, 4, 8, 100], np.float32)[:, None].repeat(SIZE, 1)
    steps = {name: rule(ballot(updates, [4, 1, 1, 1, 1])).step[0] for name, rule in RULES.items() if name != "screened"}
    assert steps == pytest.approx({"fedavg": 118 / 8, "median": 4, "trimmed-mean": 14 / 3, "krum": 15 / 4})


@pytest.mark.parametrize("rule", ROBUST)
@given(st.integers(1, 6), st.floats(-1e12, 1e12), st.integers(0, 99))
def test_a_fifth_of_the_sites_cannot_take_the_step_far(rule, poisoned, factor, seed):
    updates, claims = alike(5 * poisoned, seed), np.ones(5 * poisoned)
    updates[:poisoned] *= factor
    claims[:poisoned] = 1e15
    assert np.abs(RULES[rule](ballot(updates, claims)).step - 1).max() < 0.6


@given(st.floats(300, 2**53))
def test_a_claim_above_the_median_buys_nothing(claim):
    steps = [RULES["screened"](ballot(alike(5), [100, 200, 300, 400, last])).step for last in (300, claim)]
    assert np.array_equal(*steps)


def test_a_suspect_stays_out_for_a_while_and_is_then_heard_again():
    updates = alike(5)
    updates[0] *= -1
    combined, reasons = RULES["screened"](ballot(updates)), []
    while combined.left_out:
        reasons.append(combined.left_out[0])
        combined = RULES["screened"](ballot(alike(5), suspicion=combined.suspicion))
    assert reasons[:3] == ["opposed", "suspected", "suspected"]
    assert len(reasons) <= 11


def test_calling_itself_narrow_costs_an_attacker_its_influence():
    updates = alike(5)
    updates[0] *= -1000
    assert np.abs(RULES["screened"](ballot(updates, breadths=[0, 1, 1, 1, 1])).step - 1).max() < 0.4


def test_a_majority_is_never_left_out():
    assert len(RULES["screened"](ballot(alike(5), suspicion=np.ones(5))).left_out) == 2


def test_updates_that_are_all_zero_make_no_step():
    for rule in RULES.values():
        assert not rule(ballot(np.zeros((4, SIZE), np.float32))).step.any()


@given(
    st.binary(max_size=200) | st.builds(lambda tail: b'["wardwatch parcel 1","<f4",{"loss":NaN}]\n' + tail, st.binary())
)
def test_no_bytes_from_one_site_stop_a_round(content):
    shared = Shared(Terms.of(sites=3), "training", {"head": SIZE}, 0, np.zeros(SIZE, np.float32))
    honest = {f"site-{at}": Update(Parcel({"loss": 0.5}, row).pack(), 9) for at, row in enumerate(alike(2))}
    outcome = advance(shared, honest | {"other": Update(content, 0)})
    assert (list(outcome.left_out), outcome.loss) == (["other"], 0.5)
    assert np.isfinite(outcome.shared.weights).all()


def test_a_parcel_of_a_later_format_is_refused():
    content = Parcel({"a": 1}, np.arange(3.0)).pack()
    assert Parcel.unpack(content).values.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="newer"):
        Parcel.unpack(content.replace(b"parcel 1", b"parcel 2"))
