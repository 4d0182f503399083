import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ledger.federation import words
from tests.ledger.gateways import join, key_of, signed, site_key
from wardwatch.runtime.errors import DeniedError, NotFoundError, PreconditionError
from wardwatch.runtime.identity import Role
from wardwatch.runtime.signing import digest_of, sign_update
from wardwatch.v1 import ledger_pb2 as api

PASSED = ["passed"]


def test_updates_of_two_organisations_pass_three_steps_and_each_step_emits_an_event(federation):
    start = federation.ours.backend.height()
    north, east = federation.update(federation.north), federation.update(federation.east)
    assert federation.submit(north) == federation.submit(east, by=federation.theirs) == PASSED
    assert federation.validate(north, east) == federation.record(north, east) == 2 * PASSED
    held = {(u.organisation, u.site, u.digest, u.samples, u.stage) for u in federation.read(federation.theirs).updates}
    assert held == {(u["organisation"], u["site"], u["digest"], 1200, "recorded") for u in (north, east)}
    both = {"Org1": [federation.north], "Org2": [federation.east]}
    assert [
        (t["organisation"], t["function"], t["event"]["name"], t["event"]["payload"]["sites"])
        for t in federation.transactions(start)
    ] == [
        ("Org1", "UpdateSubmission", "UpdatesSubmitted", {"Org1": [federation.north]}),
        ("Org2", "UpdateSubmission", "UpdatesSubmitted", {"Org2": [federation.east]}),
        ("Org1", "ValidateUpdate", "UpdatesValidated", both),
        ("Org1", "RecordUpdate", "UpdatesRecorded", both),
    ]


def test_bad_updates_are_refused_one_by_one_and_the_rest_of_the_batch_passes(federation):
    north, south, idle = (
        federation.update(federation.north),
        federation.update(federation.south),
        f"idle-{federation.name}",
    )
    federation.ours.service.RegisterSites(api.RegisterSitesRequest(sites=[site_key(idle)]))
    batch = [
        (south | {"digest": "10.0.0.9"}, "malformed"),
        (south | {"signature": north["signature"]}, "bad_signature"),
        (south | {"samples": 10**9}, "bad_signature"),
        (south | {"digest": digest_of(b"other")}, "bad_signature"),
        (signed("Org1", federation.name, 2, federation.south), "bad_signature"),
        (signed("Org1", "elsewhere", 1, federation.south), "bad_signature"),
        (federation.update("nobody"), "unknown_site"),
        (federation.update(idle), "no_agreement"),
        (federation.update(federation.east), "other_organisation"),
        (north, "passed"),
        (north, "replay"),
        (federation.update(federation.north, b"second thoughts"), "double_submission"),
        (south, "passed"),
    ]
    start = federation.ours.backend.height()
    assert federation.submit(*(update for update, _ in batch)) == [verdict for _, verdict in batch]
    assert {update.digest for update in federation.read().updates} == {north["digest"], south["digest"]}
    assert "10.0.0.9" not in str(federation.transactions(start))


def test_repeating_a_step_is_refused_as_a_replay_and_leaves_no_entry(federation):
    update, steps = federation.update(federation.north), (federation.submit, federation.validate, federation.record)
    assert [step(update) for step in steps] == 3 * [PASSED]
    height = federation.ours.backend.height()
    assert [step(update) for step in steps] == 3 * [["replay"]]
    assert federation.submit(federation.update(federation.north, b"other")) == ["double_submission"]
    assert federation.ours.backend.height() == height


def test_no_step_can_be_skipped_and_the_bytes_must_be_those_signed(federation):
    update = federation.update(federation.north)
    assert federation.validate(update) == federation.record(update) == ["not_submitted"]
    federation.submit(update)
    assert federation.validate(update | {"digest": digest_of(b"changed on the way")}) == ["digest_mismatch"]
    assert federation.record(update) == ["not_validated"]
    assert federation.stages() == {federation.north: "submitted"}


def test_an_update_is_worth_nothing_outside_its_round(federation):
    old = federation.update(federation.north)
    federation.submit(old)
    federation.close()
    for step in (federation.submit, federation.validate, federation.record):
        with pytest.raises(PreconditionError, match="is closed"):
            step(old)
    federation.round = 2
    with pytest.raises(NotFoundError, match="has no round 2"):
        federation.submit(old)
    federation.open(2)
    assert federation.submit(old, federation.update(federation.north)) == ["bad_signature", "passed"]


def test_revoking_a_key_stops_what_it_signed_even_once_the_site_has_a_new_one(federation):
    site, service = federation.north, federation.ours.service
    stolen = federation.update(site)
    assert federation.submit(stolen) == federation.validate(stolen) == PASSED
    service.RevokeSite(api.RevokeSiteRequest(site=site, public_key=site_key(site).public_key))
    assert federation.submit(stolen) == federation.record(stolen) == ["revoked"]
    service.RegisterSites(api.RegisterSitesRequest(sites=[{"site": site, "public_key": site_key("new").public_key}]))
    assert federation.record(stolen) == ["revoked"]
    federation.close()
    federation.open(2)
    renewed = sign_update(key_of("new"), federation.name, 2, "Org1", site, digest_of(b"weights"), 5)
    assert federation.submit(federation.update(site), renewed) == ["bad_signature", "passed"]
    assert federation.validate(renewed) == federation.record(renewed) == PASSED


def test_either_party_can_end_an_agreement(federation):
    north, east = federation.update(federation.north), federation.update(federation.east)
    assert federation.submit(north) == federation.submit(east, by=federation.theirs) == PASSED
    federation.agree(federation.north, until=time.time() - 1)
    federation.set_members()
    assert federation.validate(north, east) == ["agreement_ended", "no_agreement"]


def test_only_the_coordinator_validates_and_records(federation):
    east = federation.update(federation.east)
    federation.submit(east, by=federation.theirs)
    for step in (federation.validate, federation.record):
        with pytest.raises(DeniedError, match="only Org1 can"):
            step(east, by=federation.theirs)


def test_of_rival_updates_sent_at_once_exactly_one_stands(federation):
    """Straight to the back end, as separate replicas would send them, so that their writes really conflict."""
    rivals = [federation.update(federation.north, bytes([number])) for number in range(6)]
    submit = federation.ours.backend.submit
    with ThreadPoolExecutor(len(rivals)) as pool:
        results = list(pool.map(lambda u: submit("UpdateSubmission", federation.which() | {"updates": [u]}), rivals))
    [winner] = (update for update, result in zip(rivals, results, strict=True) if not result["refused"])
    assert [update.digest for update in federation.read().updates] == [winner["digest"]]


def test_sites_that_submit_at_once_each_get_their_own_verdict(federation):
    sites = [f"{number}-{federation.name}" for number in range(12)]
    join(federation.ours, federation.name, sites[::2])
    callers = {site: federation.ours.caller(Role.SITE, site) for site in sites}

    def submit(site):
        request = api.SubmitUpdatesRequest(**federation.which(), updates=[federation.update(site)])
        return words(callers[site].SubmitUpdates(request))

    with ThreadPoolExecutor(len(sites)) as pool:
        assert list(pool.map(submit, sites)) == 6 * [PASSED, ["unknown_site"]]
    assert federation.stages() == dict.fromkeys(sites[::2], "submitted")


def test_a_round_larger_than_one_transaction_keeps_every_verdict_in_its_place(federation):
    sites = [f"{number}-{federation.name}" for number in range(520)]
    join(federation.ours, federation.name, sites)
    federation.close()
    federation.open(2, sites=len(sites))
    updates = [federation.update(site) | ({} if number % 7 else {"samples": 1}) for number, site in enumerate(sites)]
    assert federation.submit(*updates) == ["passed" if number % 7 else "bad_signature" for number in range(520)]
    expected = ["passed" if number % 7 else "not_submitted" for number in range(520)]
    assert federation.validate(*updates) == federation.record(*updates) == expected
    assert federation.stages() == {site: "recorded" for number, site in enumerate(sites) if number % 7}
