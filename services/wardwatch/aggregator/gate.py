"""The aggregator's dealings with the ledger. Each is safe to repeat."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.signing import digest_of
from wardwatch.v1 import ledger_pb2 as pb
from wardwatch_models.federation.coordinator import Update

LEDGER = pb.DESCRIPTOR.services_by_name["LedgerService"]
_PATIENCE = 300  # seconds for a call that carries a whole round


class Gate:
    def __init__(self, ledger: Any) -> None:
        """`ledger` is a stub of LedgerService."""
        self._ledger = ledger

    @cached_property
    def organisation(self) -> str:
        return str(self._ledger.GetLedger(pb.GetLedgerRequest()).organisation)

    def is_taken(self, federation: str) -> bool:
        try:
            known = self._ledger.GetFederation(pb.GetFederationRequest(federation=federation))
        except NotFoundError:
            return False
        return bool(known.round or known.coordinator != self.organisation)

    def found(self, federation: str) -> None:
        self._ledger.SetFederation(pb.SetFederationRequest(federation=federation))

    def enlist(self, federation: str, keys: Mapping[str, bytes], terms: str, until: datetime) -> None:
        self.found(federation)
        new = [pb.SiteKey(site=site, public_key=key) for site, key in keys.items()]
        self._ledger.RegisterSites(pb.RegisterSitesRequest(sites=new))
        agreement = pb.Agreement(federation=federation, terms=digest_of(terms.encode()), until=until)
        self._ledger.SignAgreement(pb.SignAgreementRequest(sites=keys, agreement=agreement))

    def revoke(self, site: str) -> bool:
        if key := self._ledger.GetSite(pb.GetSiteRequest(site=site)).public_key:
            self._ledger.RevokeSite(pb.RevokeSiteRequest(site=site, public_key=key))
        return bool(key)

    def open(self, federation: str, number: int, model: str, sites: int) -> None:
        if number == 1:
            self.found(federation)
        self._ledger.OpenRound(pb.OpenRoundRequest(federation=federation, round=number, model=model, sites=sites))

    def admit(self, federation: str, number: int, stored: Sequence[Any]) -> tuple[dict[str, Update], dict[str, str]]:
        """The updates that the ledger has recorded, and why each other one does not count.

        The hash that a site signed is submitted, and the hash of the bytes in hand is validated against it.
        """
        left_out = {row.site: "oversized" for row in stored if row.content is None}
        passing = [row for row in stored if row.content is not None]

        def judge(method: str, updates: list[pb.SignedUpdate]) -> list[Any]:
            if not updates:
                return []
            request = getattr(pb, f"{method}Request")(federation=federation, round=number, updates=updates)
            verdicts = getattr(self._ledger, method)(request, timeout=_PATIENCE).verdicts
            for row, verdict in zip(passing, verdicts, strict=True):
                if verdict not in (pb.VERDICT_PASSED, pb.VERDICT_REPLAY):
                    left_out[row.site] = pb.Verdict.Name(verdict).removeprefix("VERDICT_").lower()
            return [row for row in passing if row.site not in left_out]

        signed = (
            pb.SignedUpdate(site=r.site, digest=r.digest, samples=r.samples, signature=r.signature) for r in passing
        )
        passing = judge("SubmitUpdates", list(signed))
        passing = judge("ValidateUpdates", [pb.SignedUpdate(site=r.site, digest=digest_of(r.content)) for r in passing])
        passing = judge("RecordUpdates", [pb.SignedUpdate(site=row.site) for row in passing])
        return {row.site: Update(row.content, row.samples) for row in passing}, left_out

    def close(self, federation: str, number: int, model: str | None, left_out: Mapping[str, str]) -> None:
        excluded = [pb.Exclusion(site=site, reason=reason) for site, reason in left_out.items()]
        request = pb.CloseRoundRequest(federation=federation, round=number, model=model, left_out=excluded)
        self._ledger.CloseRound(request, timeout=_PATIENCE)
