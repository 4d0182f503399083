"""The half of LedgerService that federated learning uses."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from wardwatch.ledger.backend import Backend
from wardwatch.ledger.consortium import SHAPES, Consortium, Step
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.errors import DeniedError, NotFoundError
from wardwatch.runtime.identity import Role
from wardwatch.v1 import ledger_pb2 as api
from wardwatch_models.errors import InputError

MAX_ITEMS = 10_000  # Sites or updates in one call.
MEMBERS = Role.SITE, Role.ADMIN, Role.SERVICE
Item = TypeVar("Item")


def _bounded(field: str, items: Sequence[Item]) -> Sequence[Item]:
    if len(items) > MAX_ITEMS:
        raise InputError(f"{field}: at most {MAX_ITEMS:,} in one call, not {len(items):,}")
    return items


def _hex_key(key: bytes) -> str:
    if len(key) != 32:
        raise InputError(f"public_key: an Ed25519 key has 32 bytes, not {len(key)}")
    return key.hex()


class FederationApi:
    def __init__(self, backend: Backend, consortium: Consortium) -> None:
        self._backend, self._consortium = backend, consortium

    @allow(Role.ADMIN, Role.SERVICE)
    def RegisterSites(self, request: api.RegisterSitesRequest, call: Call) -> api.RegisterSitesResponse:
        keys = {call.site(new.site): _hex_key(new.public_key) for new in _bounded("sites", request.sites)}
        if len(keys) != len(request.sites):
            raise InputError("sites: a site is named twice")
        self._consortium.register_sites(keys)
        return api.RegisterSitesResponse()

    @allow(Role.ADMIN, Role.SERVICE)
    def RevokeSite(self, request: api.RevokeSiteRequest, call: Call) -> api.RevokeSiteResponse:
        self._backend.submit("RevokeSite", self._site(request, call) | {"public_key": _hex_key(request.public_key)})
        return api.RevokeSiteResponse()

    @allow(*MEMBERS)
    def GetSite(self, request: api.GetSiteRequest, call: Call) -> api.GetSiteResponse:
        name, reply = self._site(request, call), api.GetSiteResponse()
        for promotion in self._backend.evaluate("GetPromotions", name):
            reply.promotions.add(**promotion | {"time": None}).time.FromMicroseconds(promotion["time"])
        try:
            site = self._backend.evaluate("GetSite", name)
        except NotFoundError:
            return reply
        reply.public_key = bytes.fromhex(site["public_key"] or "")
        reply.revoked_keys.extend(bytes.fromhex(old["public_key"]) for old in site["revoked"])
        for federation, signed in site["agreements"].items():
            reply.agreements.add(federation=federation, terms=signed["terms"], until=Timestamp(seconds=signed["until"]))
        return reply

    @allow(Role.SERVICE)
    def SetFederation(self, request: api.SetFederationRequest, call: Call) -> api.SetFederationResponse:
        self._backend.submit("SetFederation", {"federation": request.federation, "members": list(request.members)})
        return api.SetFederationResponse()

    @allow(*MEMBERS)
    def GetFederation(self, request: api.GetFederationRequest, call: Call) -> api.GetFederationResponse:
        return api.GetFederationResponse(**self._backend.evaluate("GetFederation", {"federation": request.federation}))

    @allow(Role.ADMIN, Role.SERVICE)
    def SignAgreement(self, request: api.SignAgreementRequest, call: Call) -> api.SignAgreementResponse:
        agreement = request.agreement
        if not agreement.HasField("until"):
            raise InputError("agreement.until: an agreement needs an end")
        sites = {call.site(site) for site in _bounded("sites", request.sites) or [""]}
        self._consortium.sign_agreement(agreement.federation, sites, agreement.terms, agreement.until.seconds)
        return api.SignAgreementResponse()

    @allow(Role.SERVICE)
    def OpenRound(self, request: api.OpenRoundRequest, call: Call) -> api.OpenRoundResponse:
        self._backend.submit("OpenRound", _fields(request, ("federation", "round", "model", "sites")))
        return api.OpenRoundResponse()

    @allow(Role.SITE, Role.SERVICE)
    def SubmitUpdates(self, request: api.SubmitUpdatesRequest, call: Call) -> api.SubmitUpdatesResponse:
        if call.caller.role is Role.SITE and any(update.site != call.caller.site for update in request.updates):
            raise DeniedError(f"updates: this certificate is for {call.caller.site}")
        return api.SubmitUpdatesResponse(verdicts=self._judge("UpdateSubmission", request))

    @allow(Role.SERVICE)
    def ValidateUpdates(self, request: api.ValidateUpdatesRequest, call: Call) -> api.ValidateUpdatesResponse:
        return api.ValidateUpdatesResponse(verdicts=self._judge("ValidateUpdate", request))

    @allow(Role.SERVICE)
    def RecordUpdates(self, request: api.RecordUpdatesRequest, call: Call) -> api.RecordUpdatesResponse:
        return api.RecordUpdatesResponse(verdicts=self._judge("RecordUpdate", request))

    @allow(Role.SERVICE)
    def CloseRound(self, request: api.CloseRoundRequest, call: Call) -> api.CloseRoundResponse:
        left_out = [self._owned(site, ("site", "reason")) for site in request.left_out]
        result = {"model": request.model or None, "left_out": left_out}
        self._backend.submit("CloseRound", _fields(request, ("federation", "round")) | result)
        return api.CloseRoundResponse()

    @allow(*MEMBERS)
    def GetRound(self, request: api.GetRoundRequest, call: Call) -> api.GetRoundResponse:
        round_ = self._backend.evaluate("GetRound", _fields(request, ("federation", "round")))
        reply = api.GetRoundResponse(starting_model=round_["model"], updates=round_["updates"])
        if result := round_["result"]:
            reply.closed, reply.model = True, result["model"] or ""
            for name, reason in result["left_out"].items():
                organisation, site = name.split("/")
                reply.left_out.add(organisation=organisation, site=site, reason=reason)
        return reply

    def _site(self, request: Any, call: Call) -> dict[str, Any]:
        return {"organisation": self._backend.organisation, "site": call.site(request.site)}

    def _owned(self, message: Any, names: Iterable[str]) -> dict[str, Any]:
        return _fields(message, names) | {"organisation": message.organisation or self._backend.organisation}

    def _judge(self, step: Step, request: Any) -> list[str]:
        names = tuple(SHAPES[step].model_fields)
        updates = [self._owned(update, names) for update in _bounded("updates", request.updates)]
        verdicts = self._consortium.judge(step, request.federation, request.round, updates)
        return [f"VERDICT_{verdict.name if verdict else 'PASSED'}" for verdict in verdicts]


def _fields(message: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(message, name) for name in names}
