"""The federated client: takes a round's task, signs the answer and sends it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.runtime.errors import ExhaustedError, PreconditionError, UnavailableError
from wardwatch.runtime.files import write_whole
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.signing import digest_of, sign_update
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.errors import InputError
from wardwatch_models.federation.coordinator import Update
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms

API = pb.DESCRIPTOR.services_by_name["AggregatorService"]
Result = TypeVar("Result")
Say = Callable[[str], None]

_SHORTEST, _LONGEST = 0.05, 2.0  # seconds between asking


class Answering(Protocol):
    def answer(self, shared: Shared) -> Update: ...


@dataclass
class Journal:
    """The last update that the site made. Asked the same thing again, it sends the same bytes and spends no privacy."""

    path: Path | None = None
    start: str = ""  # the hash of the model that it answers
    made: int = 0  # updates so far
    update: Update | None = None

    def __post_init__(self) -> None:
        if self.path and self.path.exists():
            header, _, content = self.path.read_bytes().partition(b"\n")
            try:
                _, self.start, self.made, samples = json.loads(header)
            except (ValueError, TypeError):
                raise InputError(f"{self.path} is damaged. It counts the privacy budget spent: restore it") from None
            self.update = Update(content, samples)

    def keep(self, start: str, update: Update) -> None:
        self.start, self.made, self.update = start, self.made + 1, update
        if self.path:
            header = json.dumps(["wardwatch journal 1", start, self.made, update.samples])
            write_whole(self.path, f"{header}\n".encode() + update.content)


@dataclass
class Site:
    aggregator: Any  # a stub of AggregatorService, with this site's certificate
    federation: str
    name: str
    key: Ed25519PrivateKey
    terms: Terms  # as the site accepted them
    participant: Answering
    journal: Journal
    say: Say = lambda message: None
    result: Shared | None = None
    _organisation: str = ""

    def join(self) -> None:
        request = pb.JoinRequest(federation=self.federation, public_key=self.key.public_key().public_bytes_raw())
        self._organisation = self.aggregator.Join(request).organisation

    def step(self) -> bool:
        """Answers the open round, or takes the result. False if there is nothing to do yet."""
        task = self.aggregator.GetTask(pb.GetTaskRequest(federation=self.federation))
        if task.problem:
            raise InputError(f"federation {self.federation} has failed: {task.problem}")
        if not task.model:
            return False
        shared = Shared.unpack(task.model)
        if shared.terms != self.terms:
            raise InputError(f"the terms of {self.federation} are no longer those that this site joined under")
        if task.finished:
            self.result = shared
            return True
        content, samples = self._answer(shared, digest_of(task.model))
        about = {"federation": self.federation, "round": task.round, "samples": samples}
        signed = sign_update(
            self.key, self.federation, task.round, self._organisation, self.name, digest_of(content), samples
        )
        doing = (
            f"training {shared.trained + 1} of {self.terms.rounds}" if shared.purpose == "training" else shared.purpose
        )
        try:
            self.aggregator.SendUpdate(pb.SendUpdateRequest(content=content, signature=signed["signature"], **about))
            self.say(f"round {task.round} ({doing}): sent {len(content):,} bytes")
        except PreconditionError as error:
            self.say(f"round {task.round} ({doing}): not counted, because {error}")
        return True

    def run(self, keep_up: Callable[[], object] = lambda: None) -> Shared:
        """Takes part until the end, through any outage. `keep_up` is called between steps."""
        patiently(self.join, self.say)
        pause = _SHORTEST
        while self.result is None:
            keep_up()
            pause = _SHORTEST if patiently(self.step, self.say) else min(pause * 1.3, _LONGEST)
            time.sleep(pause)
        return self.result

    def _answer(self, shared: Shared, start: str) -> Update:
        journal = self.journal
        if journal.update is None or journal.start != start:
            if self.terms.epsilon and (shared.purpose != "training" or journal.made >= self.terms.rounds):
                raise InputError(f"{self.federation} asks for more than the privacy budget covers")
            journal.keep(start, self.participant.answer(shared))
        assert journal.update
        return journal.update


def key_file(site: str, home: Path | None = None) -> Path:
    return (home or Settings.load().home) / "federation" / site / "key.pem"


def patiently(call: Callable[[], Result], say: Say) -> Result:
    said = False
    while True:
        try:
            return call()
        except (UnavailableError, ExhaustedError) as error:
            if not said:
                say(f"waiting: {error}")
            said = True
            time.sleep(_LONGEST / 2)
