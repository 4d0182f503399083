"""The contract on its own. tests/ledger runs its rules through each back end."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ledger.gateways import MODEL, TERMS, signed, site_key
from wardwatch_chaincode import updates
from wardwatch_chaincode.contract import FUNCTIONS, MAX_ARGUMENT_BYTES, invoke
from wardwatch_chaincode.transaction import RefusedError, Transaction

ROUND = {"federation": "f", "round": 1}
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


class Memory(dict):
    def get_many(self, keys):
        return {key: self[key] for key in keys if key in self}

    def between(self, start, end):
        return sorted(item for item in self.items() if start <= item[0] < end)

    def call(self, function, arguments, time=100):
        transaction = Transaction(self, "1", "Org1", time)
        result = invoke(transaction, function, json.dumps(arguments).encode())
        self.update(transaction.writes)
        return json.loads(result)


def open_round():
    state, sites = Memory(), ["north", "south"]
    keys = [{"site": site, "public_key": site_key(site).public_key.hex()} for site in sites]
    state.call("SetFederation", {"federation": "f", "members": []})
    state.call("RegisterSites", {"organisation": "Org1", "sites": keys})
    state.call(
        "SignAgreement", {"organisation": "Org1", "federation": "f", "sites": sites, "terms": TERMS, "until": 200}
    )
    state.call("OpenRound", ROUND | {"model": MODEL, "sites": 2})
    return state


@given(st.sampled_from([*updates.Signed.model_fields, "weights", None]), anything)
def test_whatever_one_update_holds_the_next_still_passes(field, value):
    good, other = signed("Org1", "f", 1, "north"), signed("Org1", "f", 1, "south")
    bad = value if field is None else other | {field: value}
    refused = open_round().call("UpdateSubmission", ROUND | {"updates": [bad, good]})["refused"]
    assert [place for place, _ in refused] == ([] if bad == other else [0])


@given(st.sampled_from(sorted(FUNCTIONS)), anything)
def test_nonsense_is_refused_and_crashes_nothing(function, arguments):
    with pytest.raises(RefusedError):
        open_round().call(function, arguments)


@pytest.mark.parametrize(
    ("caller", "function", "arguments", "cause"),
    [
        ("Org1", "DeleteEverything", b"{}", "no function"),
        ("Org1/north", "GetFederation", b'{"federation": "f"}', "organisation's name"),
        ("Org1", "GetFederation", b'{"federation": "f\\n"}', "federation"),
        ("Org1", "GetFederation", b"[" * 100_000, "Invalid JSON"),
        ("Org1", "GetFederation", b" " * (MAX_ARGUMENT_BYTES + 1), "larger than 4 MiB"),
        ("Org1", "RecordUpdate", json.dumps(ROUND | {"updates": 1001 * [{}]}).encode(), "at most 1000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_calls_past_a_limit_are_refused(caller, function, arguments, cause):
    with pytest.raises(RefusedError, match=cause):
        invoke(Transaction(open_round(), "1", caller, 100), function, arguments)


def test_an_agreement_lasts_until_its_second_by_the_transactions_clock():
    state, batch = open_round(), ROUND | {"updates": [signed("Org1", "f", 1, "north")]}
    assert state.call("UpdateSubmission", batch, time=200) == {"refused": [[0, "agreement_ended"]]}
    assert state.call("UpdateSubmission", batch, time=199) == {"refused": []}


def test_a_key_for_which_anyone_can_sign_gets_no_update_through():
    state, neutral_point = open_round(), b"\1" + bytes(31)
    state.call(
        "RegisterSites", {"organisation": "Org1", "sites": [{"site": "weak", "public_key": neutral_point.hex()}]}
    )
    state.call(
        "SignAgreement", {"organisation": "Org1", "federation": "f", "sites": ["weak"], "terms": TERMS, "until": 200}
    )
    update = signed("Org1", "f", 1, "weak") | {"signature": base64.b64encode(neutral_point + bytes(32)).decode()}
    assert state.call("UpdateSubmission", ROUND | {"updates": [update]}) == {"refused": [[0, "bad_signature"]]}


def test_a_full_shard_refuses_only_newcomers(monkeypatch):
    monkeypatch.setattr(updates, "MAX_SHARD", 1)
    state, batch = open_round(), [signed("Org1", "f", 1, site) for site in ("north", "south")]
    assert state.call("UpdateSubmission", ROUND | {"updates": batch}) == {"refused": [[1, "round_full"]]}
    received = {name: batch[0][name] for name in updates.Received.model_fields}
    assert state.call("ValidateUpdate", ROUND | {"updates": [received]}) == {"refused": []}


def test_what_a_site_signs_is_spelled_as_the_api_says():
    assert updates.statement("f", 1, "Org1", "north", "sha256:ab", 7) == (
        b'["wardwatch update 1","f",1,"Org1","north","sha256:ab",7]'
    )
