import secrets
from contextlib import closing

import pytest

from tests.outside.postgres import postgres
from wardwatch.federation.sandbox import Direct, Sandbox
from wardwatch.federation.synthetic import PUBLIC, SyntheticSite
from wardwatch.ledger.api import LedgerApi
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.ledger.trail import Trail
from wardwatch.runtime.database import Database
from wardwatch.v1 import ledger_pb2
from wardwatch_models.federation.terms import Terms

__all__ = ["postgres"]


class Trial:
    """A federation of synthetic sites, with names of its own."""

    def __init__(self, sandbox, sites=3, join=True, **terms):
        self.sandbox, self.name = sandbox, f"trial-{secrets.token_hex(4)}"
        self.terms = Terms.of(method="elm", sites=sites, **{"rounds": 2} | terms)
        participants = {f"{self.name}-{at}": SyntheticSite(at) for at in range(sites)}
        self.sites = sandbox.found(self.name, self.name, self.terms, participants, PUBLIC)
        for site in self.sites * join:
            site.join()
        self.tick = sandbox.rounds.tick
        self.tick()

    def status(self):
        return self.sandbox.status(self.name, self.name)

    def recorded(self, number=1):
        return self.sandbox.ledger.GetRound(ledger_pb2.GetRoundRequest(federation=self.name, round=number))

    def left_out(self, number=1):
        """By each site's place. The ledger and the aggregator must agree on it."""
        on_ledger = {each.site: each.reason for each in self.recorded(number).left_out}
        assert on_ledger == {each.site: each.reason for each in self.status().rounds[number - 1].left_out}
        return {int(site.rpartition("-")[2]): reason for site, reason in on_ledger.items()}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def sandbox(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aggregator")
    on_postgres = request.param == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else f"sqlite:///{folder}/test.db"
    with closing(Database(url)) as database:
        database.migrate()
        with closing(LedgerApi(Trail(database, EmbeddedBackend(database, folder / "key.pem", "Org"), "main"))) as api:
            yield Sandbox(database, Direct(api))


@pytest.fixture
def trial(sandbox):
    return lambda **terms: Trial(sandbox, **terms)
