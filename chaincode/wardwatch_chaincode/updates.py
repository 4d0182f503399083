"""The three steps by which a site's update comes to count: UpdateSubmission, ValidateUpdate and RecordUpdate.

Each takes a batch, judges every update on its own, and returns the refusals as [position in the batch, reason].
"""

import base64
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, TypeVar

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey
from pydantic import Field, ValidationError

from wardwatch_chaincode.federations import get_federation
from wardwatch_chaincode.fields import MAX_BATCH, Arguments, Digest, Name, Number, Signature, canonical
from wardwatch_chaincode.rounds import SITES_PER_SHARD, RoundName, describe_round, shard_of, shards_key
from wardwatch_chaincode.sites import seat_key, site_key
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction

MAX_SHARD = 4 * SITES_PER_SHARD
SUBMITTED, VALIDATED, RECORDED = range(3)


class Refusal(StrEnum):
    MALFORMED = "malformed"
    OTHER_ORGANISATION = "other_organisation"
    UNKNOWN_SITE = "unknown_site"
    REVOKED = "revoked"
    NO_AGREEMENT = "no_agreement"
    AGREEMENT_ENDED = "agreement_ended"
    BAD_SIGNATURE = "bad_signature"
    REPLAY = "replay"  # This very update has passed this step before.
    DOUBLE_SUBMISSION = "double_submission"
    ROUND_FULL = "round_full"
    NOT_SUBMITTED = "not_submitted"
    NOT_VALIDATED = "not_validated"
    DIGEST_MISMATCH = "digest_mismatch"


class Contributor(Arguments):
    organisation: Name
    site: Name


class Received(Contributor):
    digest: Digest  # Of the update's bytes, which stay off the chain.


class Signed(Received):
    samples: Number
    signature: Signature


class Batch(RoundName):
    updates: Annotated[list[Any], Field(min_length=1, max_length=MAX_BATCH)]


class Held(NamedTuple):
    """An update as its shard stores it."""

    digest: str
    samples: int
    key_number: int  # How many of the site's keys had been revoked when it signed.
    stage: int


Update = TypeVar("Update", bound=Contributor)
Seat = dict[str, Any]


def statement(federation: str, round_: int, organisation: str, site: str, digest: str, samples: int) -> bytes:
    """What a site signs. It is worth nothing in another round or federation, or for another site."""
    return canonical(["wardwatch update 1", federation, round_, organisation, site, digest, samples])


def update_submission(transaction: Transaction, call: Batch) -> dict[str, Any]:
    """The site's own organisation submits the hash that the site signed."""

    def judge(update: Signed, seat: Seat, held: Held | None) -> Held | Refusal:
        if update.organisation != transaction.caller:
            return Refusal.OTHER_ORGANISATION
        signed = statement(call.federation, call.round, update.organisation, update.site, update.digest, update.samples)
        try:  # libsodium takes half of OpenSSL's time, and refuses the weak keys for which anyone can sign.
            VerifyKey(bytes.fromhex(seat["public_key"])).verify(signed, base64.b64decode(update.signature))
        except BadSignatureError:
            return Refusal.BAD_SIGNATURE
        if held is None:
            return Held(update.digest, update.samples, seat["key_number"], SUBMITTED)
        same = (held.digest, held.samples) == (update.digest, update.samples)
        return Refusal.REPLAY if same else Refusal.DOUBLE_SUBMISSION

    return _judge_batch(transaction, call, Signed, judge, "UpdatesSubmitted")


def validate_update(transaction: Transaction, call: Batch) -> dict[str, Any]:
    """The coordinator gives the hash of the bytes that reached it, which must be the one that the site signed."""

    def judge(update: Received, seat: Seat, held: Held | None) -> Held | Refusal:
        if held is not None and held.digest != update.digest:
            return Refusal.DIGEST_MISMATCH
        return _advance(seat, held, VALIDATED)

    return _judge_batch(transaction, call, Received, judge, "UpdatesValidated")


def record_update(transaction: Transaction, call: Batch) -> dict[str, Any]:
    """The coordinator records validated updates, which alone may be aggregated."""
    return _judge_batch(
        transaction, call, Contributor, lambda _, seat, held: _advance(seat, held, RECORDED), "UpdatesRecorded"
    )


def well_formed(shape: type[Update], update: Any) -> Update | None:
    try:
        return shape.model_validate(update)
    except ValidationError:
        return None


def _advance(seat: Seat, held: Held | None, stage: int) -> Held | Refusal:
    if held is None:
        return Refusal.NOT_SUBMITTED
    if held.key_number != seat["key_number"]:
        return Refusal.REVOKED
    if held.stage >= stage:
        return Refusal.REPLAY
    return held._replace(stage=stage) if held.stage == stage - 1 else Refusal.NOT_VALIDATED


def _standing(transaction: Transaction, update: Contributor, seat: Seat | None, members: list[str]) -> Refusal | None:
    if seat is None and transaction.get(site_key(update.organisation, update.site)) is None:
        return Refusal.UNKNOWN_SITE
    if seat is None or update.organisation not in members:
        return Refusal.NO_AGREEMENT
    if seat["public_key"] is None:
        return Refusal.REVOKED
    return Refusal.AGREEMENT_ENDED if seat["until"] <= transaction.time else None


def _judge_batch(
    transaction: Transaction,
    call: Batch,
    shape: type[Update],
    judge: Callable[[Update, Seat, Held | None], Held | Refusal],
    event: str,
) -> dict[str, Any]:
    federation = get_federation(transaction, call)
    if shape is not Signed:
        transaction.require_caller(federation["coordinator"], f"admit updates to federation {call.federation}")
    round_ = describe_round(transaction, call)
    if round_["result"] is not None:
        raise RefusedError(Status.CONFLICT, f"round {call.round} of {call.federation} is closed")

    updates = {index: update for index, given in enumerate(call.updates) if (update := well_formed(shape, given))}
    refused = {index: Refusal.MALFORMED for index in range(len(call.updates)) if index not in updates}
    keys = {index: seat_key(call.federation, update.organisation, update.site) for index, update in updates.items()}
    seats = transaction.get_many(keys.values())
    shards: dict[str, dict[str, Any]] = {}
    changed: set[str] = set()
    passed: dict[str, list[str]] = {}
    for index, update in updates.items():
        if refusal := _standing(transaction, update, seats.get(keys[index]), federation["members"]):
            refused[index] = refusal
            continue
        key = f"{shards_key(call)}/{update.organisation}/{shard_of(update.site, round_['sites'])}"
        if key not in shards:
            shards[key] = transaction.get(key) or {}
        held = shards[key].get(update.site)
        verdict = judge(update, seats[keys[index]], held and Held(*held))
        if isinstance(verdict, Refusal):
            refused[index] = verdict
        elif held is None and len(shards[key]) >= MAX_SHARD:
            refused[index] = Refusal.ROUND_FULL
        else:
            shards[key][update.site] = verdict
            changed.add(key)
            passed.setdefault(update.organisation, []).append(update.site)
    for key in changed:
        transaction.put(key, shards[key])
    transaction.emit(event, federation=call.federation, round=call.round, sites=passed)
    return {"refused": sorted(refused.items())}
