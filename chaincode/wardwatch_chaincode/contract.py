"""The contract's functions by name. Fabric's shim and the embedded ledger both enter here."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from wardwatch_chaincode import audit, federations, rounds, sites, updates
from wardwatch_chaincode.fields import NAME, Arguments, canonical
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction

MAX_ARGUMENT_BYTES = 4 << 20

FUNCTIONS: dict[str, tuple[type[Arguments], Callable[[Transaction, Any], Any]]] = {
    "RegisterSites": (sites.Registration, sites.register_sites),
    "RevokeSite": (sites.Revocation, sites.revoke_site),
    "GetSite": (sites.SiteName, sites.get_site),
    "SetFederation": (federations.Membership, federations.set_federation),
    "GetFederation": (federations.FederationName, federations.get_federation),
    "SignAgreement": (federations.Agreement, federations.sign_agreement),
    "OpenRound": (rounds.Opening, rounds.open_round),
    "CloseRound": (rounds.Result, rounds.close_round),
    "DescribeRound": (rounds.RoundName, rounds.describe_round),
    "GetRound": (rounds.RoundName, rounds.get_round),
    "UpdateSubmission": (updates.Batch, updates.update_submission),
    "ValidateUpdate": (updates.Batch, updates.validate_update),
    "RecordUpdate": (updates.Batch, updates.record_update),
    "AnchorBatch": (audit.Anchor, audit.anchor_batch),
    "PromoteModel": (audit.Promotion, audit.promote_model),
    "GetPromotions": (sites.SiteName, audit.get_promotions),
}


def invoke(transaction: Transaction, function: str, arguments: bytes) -> bytes:
    """Runs a function on a JSON object and returns JSON. Its writes and event are left in `transaction`."""
    if function not in FUNCTIONS:
        raise RefusedError(Status.INVALID, f"the contract has no function {function[:64]!r}")
    if not re.fullmatch(NAME, transaction.caller):
        raise RefusedError(Status.FORBIDDEN, f"an organisation's name must match {NAME}")
    if len(arguments) > MAX_ARGUMENT_BYTES:
        raise RefusedError(Status.INVALID, f"the arguments are larger than {MAX_ARGUMENT_BYTES >> 20} MiB")
    shape, run = FUNCTIONS[function]
    try:
        call = shape.model_validate_json(arguments)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        field = ".".join(map(str, first["loc"])) or "arguments"
        raise RefusedError(Status.INVALID, f"{field[:100]!r}: {first['msg']}") from None
    result = canonical(run(transaction, call))
    if not transaction.writes:
        transaction.event = None  # An event announces a change.
    return result
