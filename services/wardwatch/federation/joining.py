"""`federate join` from end to end: take part, make the site's bundle, and adopt it if it is no worse."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wardwatch.client import Client
from wardwatch.federation.site import API, Journal, Say, Site, key_file, patiently
from wardwatch.runtime import registry
from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.files import private_folder
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.signing import digest_of, own_key
from wardwatch.traffic.model import SHIPPED, TrafficModel
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.federation.finishing import finish, try_out
from wardwatch_models.federation.holding import Holding, Records
from wardwatch_models.federation.participant import Participant
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Choices
from wardwatch_models.records.predicting import Predictor
from wardwatch_models.training.examples import Progress


@dataclass(frozen=True)
class Wishes:
    """What a site brings to a federation, and wants from it."""

    files: Sequence[Path]
    out: Path
    label: str | None
    choices: Choices
    scenes: int
    current: Path | None
    promote: bool
    epsilon: float | None  # the largest budget that the site accepts


def join(client: Client, federation: str, wishes: Wishes, progress: Progress, say: Say) -> dict[str, Any]:
    name, aggregator = client.credentials.identity().site, client.stub(API, "aggregator")
    asked = pb.ListRoundsRequest(federation=checked_name("federation", federation))
    about = patiently(lambda: aggregator.ListRounds(asked), say)
    terms = Terms.parse(about.terms_json)
    if wishes.epsilon and (terms.epsilon or float("inf")) > wishes.epsilon:
        raise InputError(f"{federation} has {f'an epsilon of {terms.epsilon:g}' if terms.epsilon else 'no epsilon'}")
    current = _current(client, terms, wishes, say)
    say(f"joining {federation} as {name}, under the terms {about.terms_json}")
    holding, techniques, extras = _holding(terms, wishes, zlib.crc32(name.encode()), progress, say)

    kept = key_file(name).with_name(f"{federation}.journal")
    with _alone(kept):
        journal = Journal(kept if terms.epsilon else None)
        site = Site(aggregator, federation, name, own_key(key_file(name)), terms, Participant(holding), journal, say)
        try:
            shared = site.run(client.renew_if_due)
        except PreconditionError as error:
            raise InputError(f"{error} (see `wardwatch federate revoke-key`; the key is {key_file(name)})") from None

    model = digest_of(shared.pack())
    bundle = finish(holding, shared, {"name": federation, "model": model}, techniques, progress).attach(extras)
    trial = try_out(holding, shared, bundle, current)
    file = wishes.out if trial.adopt else _beside(wishes.out, "declined")
    if trial.adopt and file.exists() and (earlier := Bundle.load(file)).id != bundle.id:
        earlier.save(_beside(file, "previous"))
    bundle.save(file)
    if trial.adopt and wishes.promote:
        patiently(lambda: client.promote(client.push_bundle(bundle.content).model), say)
    return {
        "federation": federation,
        "shared_model": model,
        "bundle": bundle.id,
        "file": str(file),
        "validation_rows": trial.rows,
        "macro_f1": trial.new if trial.rows else None,
        "current_macro_f1": trial.current,
        "adopted": trial.adopt,
        "promoted": trial.adopt and wishes.promote,
    }


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def _current(client: Client, terms: Terms, wishes: Wishes, say: Say) -> Bundle | None:
    """The bundle that the new one must match. Any fault in it is found now, and not after the last round."""
    path = wishes.current or (wishes.out if wishes.out.exists() else SHIPPED if terms.traffic else None)
    current = Bundle.load(path) if path else None
    if wishes.out.exists():
        Bundle.load(wishes.out)
    if current:
        (TrafficModel if terms.traffic else Predictor)(current)
    if wishes.promote:
        if client.credentials.identity().role is not Role.ADMIN:
            raise InputError("--promote needs an admin's certificate")
        slot = registry.TRAFFIC if terms.traffic else registry.RECORDS
        serving = [each.model for each in patiently(client.bundles, say) if each.serving and each.slot == slot]
        if serving and serving != [current and current.id]:
            raise InputError(f"{serving[0][:19]} serves {slot} now: give its file with --current, to be compared with")
    return current


def _holding(terms: Terms, wishes: Wishes, seed: int, progress: Progress, say: Say) -> tuple[Holding, Any, Any]:
    if terms.traffic:
        from wardwatch.federation import traffic

        holding, extras = traffic.gather_rows(wishes.files, wishes.scenes, seed, progress, say)
        return holding, traffic.TECHNIQUES, extras
    choices = replace(wishes.choices, ordered=terms.ordered)
    return Records.read(wishes.files, wishes.label, choices, terms.seed, say), None, None


@contextmanager
def _alone(journal: Path) -> Iterator[None]:
    private_folder(journal.parent)
    try:
        lock = FileLock(journal.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise InputError("another process of this site has joined this federation") from None
    with lock:
        yield
