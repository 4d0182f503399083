"""The ledger's speed and growth: `python -m bench.ledger`. With Fabric's programs at hand, on a real network too.

Updates go through the gRPC API over mutual TLS. On Fabric half of the sites belong to each of two organisations,
and each organisation submits its own. Signing and registration are not timed.
"""

import secrets
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.ledger.gateways import MODEL, NEXT_MODEL, Gateway, join, signed
from tests.ledger.network.network import Network
from tests.ledger.network.programs import missing
from wardwatch.ledger.verification import verify
from wardwatch.runtime import revisions
from wardwatch.v1 import ledger_pb2 as api

UPDATES = 10_000
SMALL_ROUND = 50  # Sites, as in the paper.
CALLERS = 64


class Consortium:
    """The first gateway coordinates. `confirmations` holds the seconds that each transaction took."""

    def __init__(self, gateways: list[Gateway]) -> None:
        self.gateways, self.coordinator = gateways, gateways[0].service
        self.confirmations: list[float] = []
        for gateway in gateways:
            gateway.backend.submit = self._timed(gateway.backend.submit)

    def _timed(self, submit: Callable[..., object]) -> Callable[..., object]:
        def timed(*arguments: object) -> object:
            started = time.perf_counter()
            result = submit(*arguments)
            if arguments[0] != "DescribeRound":  # A read, which is never ordered.
                self.confirmations.append(time.perf_counter() - started)
            return result

        return timed

    def create(self, federation: str, sites: int) -> dict[Gateway, list[str]]:
        members = [gateway.organisation for gateway in self.gateways]
        self.coordinator.SetFederation(api.SetFederationRequest(federation=federation, members=members))
        names = {
            gateway: [f"{federation}-{n}" for n in range(sites // len(self.gateways))] for gateway in self.gateways
        }
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda gateway: join(gateway, federation, names[gateway]), names))
        return names

    def open(self, federation: str, round_: int, sites: dict[Gateway, list[str]]) -> dict[Gateway, list[dict]]:
        size = sum(map(len, sites.values()))
        self.coordinator.OpenRound(api.OpenRoundRequest(federation=federation, round=round_, model=MODEL, sites=size))
        return {g: [signed(g.organisation, federation, round_, site) for site in own] for g, own in sites.items()}

    def admit(self, federation: str, round_: int, updates: dict[Gateway, list[dict]]) -> None:
        name = {"federation": federation, "round": round_}

        def submit(gateway: Gateway) -> api.SubmitUpdatesResponse:
            return gateway.service.SubmitUpdates(api.SubmitUpdatesRequest(**name, updates=updates[gateway]))

        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(submit, updates))
        everyone = [update for own in updates.values() for update in own]
        replies.append(self.coordinator.ValidateUpdates(api.ValidateUpdatesRequest(**name, updates=everyone)))
        replies.append(self.coordinator.RecordUpdates(api.RecordUpdatesRequest(**name, updates=everyone)))
        assert [verdict for reply in replies for verdict in reply.verdicts] == [api.VERDICT_PASSED] * 3 * len(everyone)

    def run_rounds(self, federation: str, sites: dict[Gateway, list[str]], rounds: int) -> None:
        for round_ in range(1, rounds + 1):
            self.admit(federation, round_, self.open(federation, round_, sites))
            self.coordinator.CloseRound(api.CloseRoundRequest(federation=federation, round=round_, model=NEXT_MODEL))

    def report(self, title: str, started: float, updates: int = 0) -> None:
        seconds, times = time.perf_counter() - started, self.confirmations
        rate = f"{updates / seconds:,.0f} updates/s, " if updates else ""
        p95 = statistics.quantiles(times, n=20)[-1]
        print(
            f"  {title}: {seconds:.1f} s, {rate}{len(times):,} transactions at {len(times) / seconds:,.0f}/s, "
            f"confirmed in {statistics.median(times):.2f} s (median) and {p95:.2f} s (p95)",
            flush=True,
        )

    def start(self) -> float:
        self.confirmations.clear()
        return time.perf_counter()


def one_large_round(consortium: Consortium) -> None:
    updates = consortium.open("large", 1, consortium.create("large", UPDATES))
    started = consortium.start()
    consortium.admit("large", 1, updates)
    consortium.report(f"{UPDATES:,} updates in one round", started, UPDATES)
    held = consortium.coordinator.GetRound(api.GetRoundRequest(federation="large", round=1)).updates
    assert [update.stage for update in held] == ["recorded"] * UPDATES


def many_small_rounds(consortium: Consortium, federations: int = 20) -> None:
    """Opening and closing the rounds, and signing, are timed here too."""
    names, rounds = [f"small{n}" for n in range(federations)], UPDATES // SMALL_ROUND // federations
    with ThreadPoolExecutor(federations) as pool:
        sites = list(pool.map(lambda name: consortium.create(name, SMALL_ROUND), names))
        started = consortium.start()
        list(pool.map(lambda name, own: consortium.run_rounds(name, own, rounds), names, sites))
    consortium.report(f"{UPDATES:,} updates in {federations} federations of {SMALL_ROUND} sites", started, UPDATES)


def single_transactions(consortium: Consortium, count: int = 2_000) -> None:
    backend = consortium.gateways[0].backend
    anchor = {"organisation": backend.organisation, "trail": "bench", "count": 1}
    started = consortium.start()
    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(lambda _: backend.submit("AnchorBatch", anchor | {"root": secrets.token_hex(32)}), range(count)))
    consortium.report(f"one record a transaction, {CALLERS} callers", started)


def growth(consortium: Consortium, network: Network | None, rounds: int = 5) -> None:
    backend, sites = consortium.gateways[0].backend, consortium.create("site", SMALL_ROUND)

    def size() -> int:
        return network.block_bytes() if network else sum(map(len, backend.lines(0, backend.height())))

    before = size()
    consortium.run_rounds("site", sites, rounds)
    print(f"  growth for a whole round of {SMALL_ROUND} sites: {(size() - before) / rounds / 1000:.1f} kB", flush=True)


def audit_trail(gateway: Gateway, count: int = 10_000) -> None:
    when = "2026-03-01T10:00:00Z"
    incident = {"site": "north", "category": "recon", "severity": "high", "first_seen": when, "last_seen": when}
    with gateway.database.write() as connection:
        for number in range(count):
            revisions.revise(connection, incident | {"id": f"{number:016x}"}, "sensor")
    moments = [time.perf_counter()]
    gateway.trail.flush()
    moments.append(time.perf_counter())
    verified = verify(gateway.trail)
    moments.append(time.perf_counter())
    assert (verified.records, verified.revisions) == (count, count)
    proof = gateway.service.GetProof(api.GetProofRequest(site="north", incident=f"{count // 2:016x}")).json
    moments.append(time.perf_counter())
    anchoring, verifying, proving = (end - start for start, end in pairwise(moments))
    print(
        f"  {count:,} incident revisions: anchored in {anchoring:.1f} s, verified with {verified.head.entry + 1:,} "
        f"entries in {verifying:.1f} s; one proof in {proving * 1000:.0f} ms, {len(proof) / 1000:.0f} kB"
    )


def measure(folder: Path, network: Network | None) -> None:
    by_hand = {"WARDWATCH_LEDGER_ANCHOR_SECONDS": "3600"}  # So that the trail's flush can be timed.
    chosen = {name: network.environment(name) for name in network.peers} if network else {"local": {}}
    with ExitStack() as stack:
        gateways = [stack.enter_context(Gateway(folder / name, chosen[name] | by_hand)) for name in chosen]
        consortium = Consortium(gateways)
        growth(consortium, network)
        one_large_round(consortium)
        many_small_rounds(consortium)
        if network:
            single_transactions(consortium)
        audit_trail(gateways[0])


def main() -> None:
    if problem := missing():
        print(f"Fabric is not measured. {problem}")
    else:
        print("Fabric: one Raft orderer, two organisations endorsing, all on this machine")
        with TemporaryDirectory() as folder, Network(Path(folder)) as network:
            measure(Path(folder), network)
    print("Embedded, on SQLite")
    with TemporaryDirectory() as folder:
        measure(Path(folder), None)


if __name__ == "__main__":
    main()
