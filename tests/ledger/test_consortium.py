"""The registry, federations and rounds, and what one organisation may do to another."""

import time

import pytest

from tests.ledger.gateways import MODEL, NEXT_MODEL, TERMS, site_key
from wardwatch.runtime.errors import DeniedError, NotFoundError, PreconditionError
from wardwatch.v1 import ledger_pb2 as api
from wardwatch_models.errors import InputError


def test_one_organisation_cannot_act_for_another(federation):
    """Straight to the back end: the other organisation runs its own gateway, and can send the contract anything."""
    site, key = federation.north, site_key(federation.north).public_key.hex()
    calls = {
        "RegisterSites": {"sites": [{"site": "planted", "public_key": key}]},
        "RevokeSite": {"site": site, "public_key": key},
        "SignAgreement": {"federation": federation.name, "sites": [site], "terms": TERMS, "until": 0},
        "AnchorBatch": {"trail": "main", "root": 64 * "0", "count": 1},
        "PromoteModel": {"site": site, "slot": "traffic", "id": 64 * "0", "model": MODEL, "time": 0},
    }
    height = federation.ours.backend.height()
    for function, arguments in calls.items():
        with pytest.raises(DeniedError, match=r"Org2 cannot .* only Org1 can"):
            federation.theirs.backend.submit(function, arguments | {"organisation": "Org1"})
    assert federation.submit(federation.update(site), by=federation.theirs) == ["other_organisation"]
    for action in (federation.set_members, federation.close, lambda by: federation.open(2, by=by)):
        with pytest.raises(DeniedError, match="only Org1 can"):
            action(by=federation.theirs)
    assert federation.ours.backend.height() == height


def test_a_site_of_the_same_name_in_another_organisation_is_another_site(federation):
    twin = api.SiteKey(site=federation.north, public_key=site_key("twin").public_key)
    federation.theirs.service.RegisterSites(api.RegisterSitesRequest(sites=[twin]))
    federation.theirs.service.RevokeSite(api.RevokeSiteRequest(site=twin.site, public_key=twin.public_key))
    assert federation.submit(federation.update(federation.north)) == ["passed"]


def test_a_key_is_replaced_only_after_revocation_and_never_comes_back(federation):
    service, old = federation.ours.service, site_key(federation.north)
    new = api.SiteKey(site=old.site, public_key=site_key("new").public_key)
    revocation = api.RevokeSiteRequest(site=old.site, public_key=old.public_key)
    service.RegisterSites(api.RegisterSitesRequest(sites=[old]))
    with pytest.raises(PreconditionError, match="revoke that one first"):
        service.RegisterSites(api.RegisterSitesRequest(sites=[new]))
    with pytest.raises(PreconditionError, match="not the key"):
        service.RevokeSite(api.RevokeSiteRequest(site=old.site, public_key=new.public_key))
    service.RevokeSite(revocation)
    with pytest.raises(PreconditionError, match="was revoked"):
        service.RegisterSites(api.RegisterSitesRequest(sites=[old]))
    service.RegisterSites(api.RegisterSitesRequest(sites=[new]))
    service.RevokeSite(revocation)
    site = service.GetSite(api.GetSiteRequest(site=old.site))
    assert (site.public_key, site.revoked_keys) == (new.public_key, [old.public_key])
    assert [(agreement.federation, agreement.terms) for agreement in site.agreements] == [(federation.name, TERMS)]


def test_an_agreement_needs_a_registered_site_and_membership(federation):
    with pytest.raises(NotFoundError, match="has no site nobody"):
        federation.agree("nobody", time.time() + 60)
    federation.set_members()
    agreement = api.Agreement(federation=federation.name, terms=TERMS, until={"seconds": int(time.time()) + 600})
    with pytest.raises(DeniedError, match="not a member"):
        federation.theirs.service.SignAgreement(api.SignAgreementRequest(sites=[federation.east], agreement=agreement))
    described = federation.theirs.service.GetFederation(api.GetFederationRequest(federation=federation.name))
    assert (described.coordinator, described.members, described.round) == ("Org1", ["Org1"], 1)


def test_a_result_counts_only_recorded_updates_that_were_not_left_out(federation):
    north, south, east = map(federation.update, (federation.north, federation.south, federation.east))
    federation.submit(north, south)
    federation.submit(east, by=federation.theirs)
    federation.validate(north, south, east)
    federation.record(north, east)
    assert not any(update.aggregated for update in federation.read().updates)
    outlier = api.Exclusion(organisation="Org2", site=federation.east, reason="outlier")
    federation.close(left_out=[outlier])
    result = federation.read(by=federation.theirs)
    assert (result.closed, result.starting_model, result.model, result.left_out) == (True, MODEL, NEXT_MODEL, [outlier])
    assert [update.site for update in result.updates if update.aggregated] == [federation.north]


def test_rounds_follow_one_another_and_their_results_never_change(federation):
    federation.open(1)
    for round_, sites, cause in ((1, 9, "another model or size"), (2, 3, "still open"), (3, 3, "is 2, not 3")):
        with pytest.raises(PreconditionError, match=cause):
            federation.open(round_, sites)
    federation.close(model="")
    federation.close(model="")
    with pytest.raises(PreconditionError, match="another result"):
        federation.close()
    assert (federation.read().closed, federation.read().model) == (True, "")


def test_free_text_never_reaches_the_chain(federation):
    height = federation.ours.backend.height()
    with pytest.raises(InputError, match=r"left_out\.0\.reason"):
        federation.close(left_out=[api.Exclusion(site=federation.north, reason="bed 4 at 10.0.0.9")])
    with pytest.raises(InputError, match="'note': Extra inputs"):
        federation.ours.backend.submit("SetFederation", {"federation": "new", "members": [], "note": "bed 4"})
    assert federation.ours.backend.height() == height
