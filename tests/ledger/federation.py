"""A new federation with round 1 open: two sites of the coordinator, `ours`, and one of the other member, `theirs`."""

import json
import secrets

from tests.ledger.gateways import MODEL, NEXT_MODEL, TERMS, join, signed
from wardwatch.v1 import ledger_pb2 as api


def words(reply):
    return [api.Verdict.Name(verdict).removeprefix("VERDICT_").lower() for verdict in reply.verdicts]


class Federation:
    def __init__(self, ours, theirs):
        self.ours, self.theirs, self.name = ours, theirs, f"f-{secrets.token_hex(4)}"
        self.north, self.south, self.east = (f"{site}-{self.name}" for site in ("north", "south", "east"))
        self.set_members(theirs.organisation)
        join(ours, self.name, [self.north, self.south])
        join(theirs, self.name, [self.east])
        self.open(1)

    def set_members(self, *members, by=None):
        (by or self.ours).service.SetFederation(api.SetFederationRequest(federation=self.name, members=members))

    def agree(self, site, until):
        agreement = api.Agreement(federation=self.name, terms=TERMS, until={"seconds": int(until)})
        self.ours.service.SignAgreement(api.SignAgreementRequest(sites=[site], agreement=agreement))

    def open(self, round_, sites=3, by=None):
        request = api.OpenRoundRequest(federation=self.name, round=round_, model=MODEL, sites=sites)
        (by or self.ours).service.OpenRound(request)
        self.round = round_

    def close(self, model=NEXT_MODEL, left_out=(), by=None):
        (by or self.ours).service.CloseRound(api.CloseRoundRequest(**self.which(), model=model, left_out=left_out))

    def which(self):
        return {"federation": self.name, "round": self.round}

    def update(self, site, content=b"weights"):
        owner = self.theirs if site == self.east else self.ours
        return signed(owner.organisation, self.name, self.round, site, content)

    def submit(self, *updates, by=None):
        return words((by or self.ours).service.SubmitUpdates(api.SubmitUpdatesRequest(**self.which(), updates=updates)))

    def validate(self, *updates, by=None):
        request = api.ValidateUpdatesRequest(**self.which(), updates=updates)
        return words((by or self.ours).service.ValidateUpdates(request))

    def record(self, *updates, by=None):
        return words((by or self.ours).service.RecordUpdates(api.RecordUpdatesRequest(**self.which(), updates=updates)))

    def read(self, by=None):
        return (by or self.ours).service.GetRound(api.GetRoundRequest(**self.which()))

    def stages(self):
        return {update.site: update.stage for update in self.read().updates}

    def transactions(self, start):
        replies = self.theirs.service.ReadEntries(api.ReadEntriesRequest(start=start))
        return [transaction for reply in replies for transaction in json.loads(reply.json)["transactions"]]
