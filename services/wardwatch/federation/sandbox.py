"""Sites that call an aggregator in their own process, and a throw-away aggregator and ledger for them."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.aggregator.api import AggregatorApi
from wardwatch.aggregator.gate import Gate
from wardwatch.aggregator.rounds import Rounds
from wardwatch.federation.site import Answering, Journal, Site
from wardwatch.ledger.api import LedgerApi
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.ledger.trail import Trail
from wardwatch.runtime.access import Call
from wardwatch.runtime.database import Database
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.federation.terms import Terms


class Direct:
    """A stub that calls a servicer as someone, and counts the bytes that a network would have carried."""

    def __init__(self, servicer: Any, site: str = EVERY_SITE) -> None:
        role = Role.SERVICE if site == EVERY_SITE else Role.SITE
        self._servicer, self._call, self.carried = servicer, Call(Identity(site, role, "simulation")), 0

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(request: Any, timeout: float | None = None) -> Any:
            reply = getattr(self._servicer, method)(request, self._call)
            self.carried += request.ByteSize() + reply.ByteSize()
            return reply

        return call


class Sandbox:
    def __init__(self, database: Database, ledger: Any) -> None:
        """`ledger` is a stub of LedgerService."""
        self.database, self.ledger, self.gate = database, ledger, Gate(ledger)
        self.api, self.rounds = AggregatorApi(database, self.gate), Rounds(database, self.gate)

    def found(
        self, name: str, owner: str, terms: Terms, participants: Mapping[str, Answering], public: bytes = b""
    ) -> list[Site]:
        """Creates a federation. Its sites have yet to join."""
        given: dict[str, Any] = {"sites": participants, "terms_json": terms.model_dump_json(), "public_set": public}
        Direct(self.api).CreateFederation(pb.CreateFederationRequest(site=owner, name=name, **given))
        return [
            Site(Direct(self.api, site), name, site, Ed25519PrivateKey.generate(), terms, participant, Journal())
            for site, participant in participants.items()
        ]

    def play_round(self, sites: list[Site]) -> None:
        self.rounds.tick()
        for site in sites:
            site.step()
        self.rounds.tick()

    def status(self, name: str, site: str) -> pb.ListRoundsResponse:
        return Direct(self.api).ListRounds(pb.ListRoundsRequest(site=site, federation=name))


@contextmanager
def temporary() -> Iterator[tuple[Sandbox, EmbeddedBackend]]:
    """Whatever the environment says, it touches no real database or ledger."""
    with tempfile.TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/simulation.db")) as database:
        database.migrate()
        backend = EmbeddedBackend(database, Path(folder) / "key.pem", "simulation")
        with closing(LedgerApi(Trail(database, backend, "main"))) as ledger:
            yield Sandbox(database, Direct(ledger)), backend
