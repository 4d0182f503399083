"""What the two back ends have in common."""

from collections.abc import Iterator
from typing import Any, Protocol

from wardwatch.ledger.chain import Chain
from wardwatch.ledger.entry import Entry
from wardwatch.runtime.errors import DeniedError, NotFoundError, PreconditionError, RefusalError
from wardwatch_chaincode.transaction import Status

ERROR_OF_STATUS = {
    Status.INVALID: RefusalError,
    Status.FORBIDDEN: DeniedError,
    Status.NOT_FOUND: NotFoundError,
    Status.CONFLICT: PreconditionError,
}


class Backend(Protocol):
    """After an UnavailableError a write may still have been made. Every write of the contract is safe to repeat."""

    name: str
    organisation: str  # The caller, as the contract sees it.
    chaincode: str  # The name that the contract's transactions carry in entries.

    def open(self) -> str:
        """Makes sure that the ledger can be written to, and returns its id: the hash of entry 0."""

    def submit(self, function: str, arguments: dict[str, Any]) -> Any:
        """Returns the function's result once its writes are committed. A call that writes nothing leaves no entry."""

    def evaluate(self, function: str, arguments: dict[str, Any]) -> Any:
        """Returns the function's result and commits nothing."""

    def height(self) -> int:
        """The number of entries."""

    def lines(self, start: int, stop: int) -> Iterator[str]:
        """Entries as JSON, unchecked."""

    def audit(self, chain: Chain) -> Iterator[Entry]:
        """Every entry, checked by a new `chain` and against whatever else the back end knows."""

    def evidence(self, transaction: str) -> list[Entry]:
        """The entry that holds a transaction, after those that say who could sign it, from entry 0 on."""

    def close(self) -> None: ...
