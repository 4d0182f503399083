"""Rounds: each opens on one model, takes updates, and closes with a result that never changes."""

import math
from typing import Annotated, Any

from pydantic import Field

from wardwatch_chaincode.federations import FederationName, get_federation
from wardwatch_chaincode.fields import MAX_SITES, Arguments, Code, Digest, Name, Positive
from wardwatch_chaincode.sites import POSITIONS, position
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction, key_of

# A write is a round trip to the peer, so a round's updates share a few keys, its shards. Transactions on different
# shards never conflict.
SITES_PER_SHARD = 250
STAGES = ("submitted", "validated", "recorded")


class RoundName(FederationName):
    round: Positive


class Opening(RoundName):
    model: Digest  # What the sites start from.
    sites: Annotated[int, Field(ge=1, le=MAX_SITES)]  # How many are expected.


class Exclusion(Arguments):
    organisation: Name
    site: Name
    reason: Code


class Result(RoundName):
    model: Digest | None  # None when the round made no model.
    left_out: Annotated[list[Exclusion], Field(max_length=MAX_SITES)]


def shard_of(site: str, expected_sites: int) -> int:
    return position(site) * math.ceil(expected_sites / SITES_PER_SHARD) // POSITIONS


def shards_key(call: RoundName) -> str:
    return key_of("updates", call.federation, call.round)


def _round_key(federation: str, number: int) -> str:
    return key_of("round", federation, number)


def open_round(transaction: Transaction, call: Opening) -> None:
    federation = get_federation(transaction, call)
    transaction.require_caller(federation["coordinator"], "open this round")
    last, opening = federation["round"], {"model": call.model, "sites": call.sites}
    if call.round <= last:
        old = describe_round(transaction, call)
        if old != old | opening:
            raise RefusedError(Status.CONFLICT, f"round {call.round} was opened with another model or size")
        return
    if call.round != last + 1:
        raise RefusedError(Status.CONFLICT, f"the next round of {call.federation} is {last + 1}, not {call.round}")
    if last and transaction.get(_round_key(call.federation, last))["result"] is None:
        raise RefusedError(Status.CONFLICT, f"round {last} of {call.federation} is still open")
    transaction.put(key_of("federation", call.federation), federation | {"round": call.round})
    transaction.put(_round_key(call.federation, call.round), opening | {"result": None})
    transaction.emit("RoundOpened", **call.model_dump())


def close_round(transaction: Transaction, call: Result) -> None:
    """Records the result. Its contributors are the recorded updates that are not left out, so no other can be one."""
    transaction.require_caller(get_federation(transaction, call)["coordinator"], "close this round")
    round_ = describe_round(transaction, call)
    left_out = {f"{site.organisation}/{site.site}": site.reason for site in call.left_out}
    result = {"model": call.model, "left_out": left_out}
    if round_["result"] is None:
        transaction.put(_round_key(call.federation, call.round), round_ | {"result": result})
        transaction.emit("RoundClosed", federation=call.federation, round=call.round, model=call.model)
    elif round_["result"] != result:
        raise RefusedError(Status.CONFLICT, f"round {call.round} was closed with another result")


def describe_round(transaction: Transaction, call: RoundName) -> dict[str, Any]:
    round_: dict[str, Any] | None = transaction.get(_round_key(call.federation, call.round))
    if round_ is None:
        raise RefusedError(Status.NOT_FOUND, f"federation {call.federation} has no round {call.round}")
    return round_


def get_round(transaction: Transaction, call: RoundName) -> dict[str, Any]:
    """The round with every update that it took."""
    round_ = describe_round(transaction, call)
    result = round_["result"] or {"model": None, "left_out": {}}
    updates = []
    for name, shard in transaction.under(shards_key(call)).items():
        organisation = name.partition("/")[0]
        for site, (digest, samples, _, stage) in shard.items():
            used = result["model"] is not None and f"{organisation}/{site}" not in result["left_out"]
            updates.append(
                {"organisation": organisation, "site": site, "digest": digest, "samples": samples}
                | {"stage": STAGES[stage], "aggregated": used and STAGES[stage] == "recorded"}
            )
    return round_ | {"updates": updates}
