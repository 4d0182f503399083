"""Who may call what, and how mistakes are answered."""

import json

import pytest

from tests.ledger.gateways import MODEL, site_key
from tests.ledger.incidents import publish, raise_incidents
from tests.outside.waiting import until
from wardwatch.ledger.api import DESCRIPTOR
from wardwatch.ledger.proofs import check_proof
from wardwatch.runtime.errors import DeniedError, NotFoundError, RefusalError
from wardwatch.runtime.identity import Role
from wardwatch.v1 import ledger_pb2 as api

READS = {"GetSite", "GetFederation", "GetRound", "GetLedger"}
ALLOWED = {
    Role.SENSOR: set(),
    Role.READER: {"GetLedger", "GetProof"},
    Role.SITE: READS | {"SubmitUpdates"},
    Role.ADMIN: READS
    | {"RegisterSites", "RevokeSite", "SignAgreement", "ReadEntries", "ListEvents", "GetProof", "Verify"},
}


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_may_call_only_its_methods(gateways, role):
    caller, admitted = gateways[0].caller(role, "north"), set()
    for method in DESCRIPTOR.methods:
        try:
            reply = getattr(caller, method.name)(getattr(api, method.input_type.name)())
            if method.server_streaming:
                list(reply)
        except DeniedError:
            continue
        except RefusalError as error:
            assert type(error) is RefusalError, "an empty request is at worst an invalid argument"
        admitted.add(method.name)
    assert admitted == ALLOWED[role]


def test_one_site_cannot_act_for_another_of_the_same_organisation(federation):
    other = federation.south
    admin, site = (federation.ours.caller(role, federation.north) for role in (Role.ADMIN, Role.SITE))
    for call, request in (
        (admin.RegisterSites, api.RegisterSitesRequest(sites=[site_key(other)])),
        (admin.RevokeSite, api.RevokeSiteRequest(site=other, public_key=site_key(other).public_key)),
        (admin.SignAgreement, api.SignAgreementRequest(sites=[other], agreement={"until": {"seconds": 1}})),
        (admin.GetSite, api.GetSiteRequest(site=other)),
        (admin.ListEvents, api.ListEventsRequest(site=other)),
        (admin.GetProof, api.GetProofRequest(site=other, incident="a")),
        (site.SubmitUpdates, api.SubmitUpdatesRequest(**federation.which(), updates=[federation.update(other)])),
    ):
        with pytest.raises(DeniedError, match=f"this certificate is for {federation.north}"):
            call(request)


def test_the_service_anchors_by_itself_and_proves_only_a_sites_own_events(gateways):
    gateway = gateways[0]
    raise_incidents(gateway.database, "seen")
    position = publish(gateway.database, "model.promoted", slot="traffic", model=MODEL)
    north, south = gateway.caller(Role.ADMIN, "north"), gateway.caller(Role.ADMIN, "south")
    until(lambda: not north.GetLedger(api.GetLedgerRequest()).waiting)
    [event] = north.ListEvents(api.ListEventsRequest(topic="model.promoted", after=position - 1)).events
    assert (event.position, json.loads(event.payload_json)["model"]) == (position, MODEL)
    assert not south.ListEvents(api.ListEventsRequest()).events
    ledger = north.GetLedger(api.GetLedgerRequest()).ledger
    for request in (api.GetProofRequest(incident="seen"), api.GetProofRequest(event=position)):
        assert check_proof(north.GetProof(request).json, ledger).record["site"] == "north"
        with pytest.raises(NotFoundError):
            south.GetProof(request)
    with pytest.raises(DeniedError):
        gateway.caller(Role.READER, "north").GetProof(api.GetProofRequest(event=position))
    [promotion] = north.GetSite(api.GetSiteRequest()).promotions
    assert (promotion.slot, promotion.model) == ("traffic", MODEL)


def test_bad_requests_name_their_field(gateways):
    service = gateways[0].service
    for call, request, cause in (
        (service.RegisterSites, api.RegisterSitesRequest(sites=[{"site": "a", "public_key": b"short"}]), "public_key"),
        (service.RegisterSites, api.RegisterSitesRequest(sites=[site_key("a/b")]), "site: use"),
        (service.RegisterSites, api.RegisterSitesRequest(sites=2 * [site_key("a")]), "named twice"),
        (service.SubmitUpdates, api.SubmitUpdatesRequest(updates=10_001 * [{}]), "updates: at most 10,000"),
        (service.SignAgreement, api.SignAgreementRequest(sites=["a"]), "agreement.until"),
        (service.OpenRound, api.OpenRoundRequest(federation="f", round=1, model="v2", sites=1), "'model'"),
        (service.OpenRound, api.OpenRoundRequest(federation="f", round=1, model=MODEL, sites=10**6), "'sites'"),
        (service.GetProof, api.GetProofRequest(site="north", incident="\0"), "incident"),
        (service.GetProof, api.GetProofRequest(site="north", event=2**64 - 1), "no such event"),
        (service.Verify, api.VerifyRequest(checkpoint="yesterday"), "checkpoint"),
    ):
        with pytest.raises(RefusalError, match=cause):
            call(request)
    assert not list(service.ReadEntries(api.ReadEntriesRequest(start=2**64 - 1)))
