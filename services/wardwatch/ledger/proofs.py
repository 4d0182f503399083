"""A proof that one audited event is on the ledger, and its check. The check needs no network, database or secret."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from wardwatch.ledger.chain import Checkpoint, Genuine
from wardwatch.ledger.entry import Entry, TamperingError, blaming, parse
from wardwatch.ledger.merkle import leaf_hash, root_from
from wardwatch_chaincode.audit import ANCHORED
from wardwatch_chaincode.fields import Arguments, Hex32
from wardwatch_models.errors import InputError

MAX_PROOF = 256 << 20  # Bytes.


class Disclosure(Arguments):
    salt: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    body: str  # The revision, exactly as it was hashed.


class Proof(Arguments):
    """Revision -> record -> Merkle root -> signed entry -> entry 0, whose hash is the ledger's id."""

    format: Literal[1]
    incident: Disclosure | None
    record: str
    leaf: int  # The record's place in its batch.
    path: Annotated[list[Hex32], Field(max_length=64)]
    entries: Annotated[list[dict[str, Any]], Field(min_length=2)]


@dataclass(frozen=True)
class Proven:
    ledger: str
    entry: Checkpoint
    organisation: str
    anchored_at: datetime
    record: dict[str, Any]
    incident: dict[str, Any] | None


def anchors_in(entry: Entry) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each transaction that anchored a batch, with its arguments."""
    for transaction in entry["transactions"]:
        event = transaction["event"]
        if transaction["valid"] and event and event["name"] == ANCHORED and isinstance(event["payload"], dict):
            yield transaction, event["payload"]


def read_proof(file: Path) -> bytes:
    with file.open("rb") as stream:
        text = stream.read(MAX_PROOF + 1)
    if len(text) > MAX_PROOF:
        raise InputError(f"{file} is larger than {MAX_PROOF >> 20} MiB, which no proof is")
    return text


def check_proof(text: str | bytes, ledger: str | None = None) -> Proven:
    """Raises TamperingError. `ledger` is the id of the ledger that the proof must be from."""
    with blaming("the proof"):
        proof = Proof.model_validate(parse(text))
    genuine = Genuine()
    for place, entry in enumerate(proof.entries):
        with blaming(f"the proof's entries[{place}]"):
            genuine.check(entry)
    if ledger is not None and genuine.ledger != ledger.strip().lower():
        raise TamperingError(f"the proof is from ledger {genuine.ledger}, not {ledger}")
    last = proof.entries[-1]
    with blaming("the record"):
        transaction = _anchoring(proof, last)
        record = parse(proof.record)
        anchored_at = datetime.fromtimestamp(transaction["time"], UTC)
    with blaming("the incident"):
        incident = proof.incident and _disclosed(proof.incident, record["payload"]["digest"])
    link = Checkpoint(last["index"], last["hash"])
    return Proven(genuine.ledger, link, transaction["organisation"], anchored_at, record, incident or None)


def _anchoring(proof: Proof, entry: Entry) -> dict[str, Any]:
    leaf, path = leaf_hash(proof.record.encode()), [bytes.fromhex(node) for node in proof.path]
    for transaction, anchor in anchors_in(entry):
        if root_from(leaf, proof.leaf, anchor["count"], path) == bytes.fromhex(anchor["root"]):
            return transaction
    raise TamperingError(f"it is under no Merkle root of entry {entry['index']}")


def _disclosed(incident: Disclosure, digest: str) -> dict[str, Any]:
    if hashlib.sha256(bytes.fromhex(incident.salt) + incident.body.encode()).hexdigest() != digest:
        raise TamperingError("it is not the one that was recorded")
    return dict(parse(incident.body))
