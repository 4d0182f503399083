"""An audited event as a leaf of a Merkle tree."""

import secrets
from typing import Any

from wardwatch.ledger.merkle import leaf_hash
from wardwatch.runtime.outbox import INCIDENT_ERASED, INCIDENT_REVISED, Event
from wardwatch_chaincode.fields import canonical

RECORD_FORMAT = 1


def record_of(event: Event) -> dict[str, Any]:
    """A row of `records`. The salt keeps the holder of a proof from guessing the events beside theirs."""
    content = {
        "format": RECORD_FORMAT,
        "salt": secrets.token_hex(16),
        "position": event.position,
        "site": event.site,
        "topic": event.topic,
        "time": event.created_at.isoformat(),
        "payload": event.payload,
    }
    return {**indexed_columns(content), "body": canonical(content).decode()}


def indexed_columns(content: dict[str, Any]) -> dict[str, Any]:
    about = content["payload"] if content["topic"] in (INCIDENT_REVISED, INCIDENT_ERASED) else {}
    named = {name: content[name] for name in ("position", "site", "topic")}
    return named | {"incident": about.get("incident"), "revision": about.get("revision")}


def leaf_of(body: str) -> bytes:
    return leaf_hash(body.encode())
