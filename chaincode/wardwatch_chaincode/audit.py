"""What an organisation puts on record about itself: Merkle roots over its audited events, and model promotions."""

from typing import Any

from wardwatch_chaincode.fields import Arguments, Digest, Hex32, Name, Number, Positive
from wardwatch_chaincode.sites import SiteName
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction, key_of

ANCHORED = "BatchAnchored"


class Anchor(Arguments):
    organisation: Name
    trail: Name  # Tells apart the installations of one organisation.
    root: Hex32
    count: Positive


class Promotion(SiteName):
    id: Hex32  # Makes a retry harmless, while the same model can be promoted again after a rollback.
    slot: Name
    model: Digest
    time: Number  # Unix microseconds, by the site's clock.


def anchor_batch(transaction: Transaction, call: Anchor) -> dict[str, str]:
    transaction.require_caller(call.organisation, "anchor this batch")
    transaction.emit(ANCHORED, **call.model_dump())
    return _put_once(transaction, key_of("anchor", call.organisation, call.trail, call.root), {"count": call.count})


def promote_model(transaction: Transaction, call: Promotion) -> dict[str, str]:
    transaction.require_caller(call.organisation, "promote a model at this site")
    transaction.emit("ModelPromoted", **call.model_dump())
    key = key_of("promotion", call.organisation, call.site, call.id)
    return _put_once(transaction, key, {"slot": call.slot, "model": call.model, "time": call.time})


def get_promotions(transaction: Transaction, call: SiteName) -> list[dict[str, Any]]:
    promotions = transaction.under(key_of("promotion", call.organisation, call.site)).values()
    return sorted(promotions, key=lambda promotion: promotion["time"])


def _put_once(transaction: Transaction, key: str, value: dict[str, Any]) -> dict[str, str]:
    """Names the transaction that wrote the value, so that a caller who missed the first answer can ask again."""
    old = transaction.get(key)
    if old is None:
        transaction.put(key, value | {"transaction": transaction.id})
    elif old != old | value:
        raise RefusedError(Status.CONFLICT, f"{key} is on the ledger with other content")
    return {"transaction": old["transaction"] if old else transaction.id}
