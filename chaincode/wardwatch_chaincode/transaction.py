"""One call of the contract: who made it, what it read, and what it asks the ledger to write."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol

from wardwatch_chaincode.fields import canonical

STATE_FORMAT = "v1"


class Status(IntEnum):
    """Why a call was refused, as the status of the chaincode's response."""

    INVALID = 400
    FORBIDDEN = 403
    NOT_FOUND = 404
    CONFLICT = 409


class RefusedError(Exception):
    """The contract refused a whole call, and nothing was written."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class State(Protocol):
    """Committed state. As on Fabric, a transaction does not see its own writes."""

    def get(self, key: str) -> bytes | None: ...

    def get_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Those of the sorted `keys` that exist. Cheapest when they are neighbours."""

    def between(self, start: str, end: str) -> Iterable[tuple[str, bytes]]:
        """Keys from `start` up to but not including `end`, in order."""


def key_of(*parts: object) -> str:
    return "/".join(map(str, (STATE_FORMAT, *parts)))


@dataclass
class Transaction:
    state: State
    id: str
    caller: str  # The organisation: on Fabric, the MSP id of the identity that signed the proposal.
    time: int  # Unix seconds, the same for every endorser.
    writes: dict[str, bytes] = field(default_factory=dict)
    event: tuple[str, bytes] | None = None  # Fabric carries one event for each transaction.

    def get(self, key: str) -> Any:
        value = self.state.get(key)
        return None if value is None else json.loads(value)

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self.state.get_many(sorted(set(keys))).items()}

    def under(self, prefix: str) -> dict[str, Any]:
        """Every value below a key, by the rest of its own key."""
        found = self.state.between(f"{prefix}/", f"{prefix}0")  # "0" follows "/" in ASCII.
        return {key[len(prefix) + 1 :]: json.loads(value) for key, value in found}

    def put(self, key: str, value: Any) -> None:
        self.writes[key] = canonical(value)

    def emit(self, name: str, **payload: Any) -> None:
        self.event = name, canonical(payload)

    def require_caller(self, organisation: str, action: str) -> None:
        if self.caller != organisation:
            raise RefusedError(Status.FORBIDDEN, f"{self.caller} cannot {action}: only {organisation} can")
