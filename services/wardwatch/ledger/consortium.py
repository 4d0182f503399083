"""Sends sites and updates through the contract in batches that run side by side without conflicts."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any, Literal

from prometheus_client import Counter

from wardwatch.ledger.backend import Backend
from wardwatch_chaincode.fields import MAX_BATCH
from wardwatch_chaincode.rounds import shard_of
from wardwatch_chaincode.updates import Contributor, Received, Refusal, Signed, well_formed

SITES = 100  # Registered in one transaction; each is a read and a write of its own.
IN_FLIGHT = 4  # Batches of large calls. More would only wait for the endorsers, and confirm later.

Step = Literal["UpdateSubmission", "ValidateUpdate", "RecordUpdate"]
SHAPES: dict[Step, type[Contributor]] = {
    "UpdateSubmission": Signed,
    "ValidateUpdate": Received,
    "RecordUpdate": Contributor,
}
# A transaction is sent once it has this many updates. Submissions cost a signature check each, so they go in smaller
# batches, which confirm sooner.
BATCH: dict[Step, int] = {"UpdateSubmission": 200, "ValidateUpdate": 600, "RecordUpdate": 600}
VERDICTS = Counter("wardwatch_ledger_updates", "Updates judged by the contract", ["step", "verdict"])

Update = dict[str, Any]
Verdicts = list[Refusal | None]  # None: the update passed.
Queue = list[tuple[Step, Sequence[Update], Future[Verdicts]]]


class Consortium:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._workers = ThreadPoolExecutor(IN_FLIGHT, "ledger")
        self._expected_sites = lru_cache(1024)(self._read_expected_sites)  # A round's size never changes.
        self._lock = threading.Lock()
        self._waiting: dict[tuple[str, int], Queue] = {}

    def register_sites(self, keys: dict[str, str]) -> None:
        """`keys` holds each site's Ed25519 public key, in hex."""
        batches = ([{"site": site, "public_key": keys[site]} for site in sites] for sites in _parts(list(keys), SITES))
        self._for_sites("RegisterSites", batches)

    def sign_agreement(self, federation: str, sites: Iterable[str], terms: str, until: int) -> None:
        self._for_sites("SignAgreement", _parts(list(sites), SITES), federation=federation, terms=terms, until=until)

    def judge(self, step: Step, federation: str, round_: int, updates: Sequence[Update]) -> Verdicts:
        """Calls that come while their round is busy go out together, since one by one they would conflict."""
        answer: Future[Verdicts] = Future()
        with self._lock:
            if (federation, round_) not in self._waiting:
                self._waiting[federation, round_] = []
                threading.Thread(target=self._serve, args=(federation, round_), daemon=True).start()
            self._waiting[federation, round_].append((step, updates, answer))
        return answer.result()

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _for_sites(self, function: str, batches: Iterable[list[Any]], **arguments: Any) -> None:
        calls = ({"organisation": self._backend.organisation, "sites": sites, **arguments} for sites in batches)
        self._run(lambda call: self._backend.submit(function, call), list(calls))

    def _run(self, send: Callable[[Any], object], batches: list[Any]) -> None:
        """A call of one batch does not queue behind large ones."""
        list(map(send, batches) if len(batches) == 1 else self._workers.map(send, batches))

    def _serve(self, federation: str, round_: int) -> None:
        while calls := self._next_calls((federation, round_)):
            everything = [update for _, updates, _ in calls for update in updates]
            try:
                verdicts = iter(self._judge_all(calls[0][0], {"federation": federation, "round": round_}, everything))
            except Exception as error:
                for *_, answer in calls:
                    answer.set_exception(error)
            else:
                for _, updates, answer in calls:
                    answer.set_result([next(verdicts) for _ in updates])

    def _next_calls(self, round_: tuple[str, int]) -> Queue:
        """Every waiting call for the step that has waited longest."""
        with self._lock:
            queue = self._waiting.pop(round_)
            if queue:
                self._waiting[round_] = [call for call in queue if call[0] != queue[0][0]]
            return [call for call in queue if call[0] == queue[0][0]]

    def _read_expected_sites(self, **round_: Any) -> int:
        """Submitted, though it writes nothing, because our own peer alone may not have seen the round open yet."""
        return int(self._backend.submit("DescribeRound", round_)["sites"])

    def _judge_all(self, step: Step, round_: dict[str, Any], updates: list[Update]) -> Verdicts:
        expected = self._expected_sites(**round_)
        verdicts: Verdicts = [Refusal.MALFORMED] * len(updates)
        shards = defaultdict(list)
        for index, given in enumerate(updates):
            # A transaction's arguments stay on the chain for ever, refused or not, so nothing malformed is sent.
            if update := well_formed(SHAPES[step], given):
                shards[update.organisation, shard_of(update.site, expected)].append(index)

        def send(indices: list[int]) -> None:
            for part in _parts(indices, MAX_BATCH):
                result = self._backend.submit(step, round_ | {"updates": [updates[index] for index in part]})
                refused = {place: Refusal(reason) for place, reason in result["refused"]}
                for place, index in enumerate(part):
                    verdicts[index] = refused.get(place)

        self._run(send, list(_packed((shards[shard] for shard in sorted(shards)), BATCH[step])))
        for verdict in verdicts:
            VERDICTS.labels(step, verdict or "passed").inc()
        return verdicts


def _parts(items: list[Any], size: int) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _packed(shards: Iterable[list[int]], size: int) -> Iterator[list[int]]:
    """Joins small shards and splits none."""
    batch: list[int] = []
    for shard in shards:
        batch += shard
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch
