"""The default back end: the contract's transactions in a signed, hash-chained log in the database."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.ledger.backend import ERROR_OF_STATUS
from wardwatch.ledger.chain import Chain
from wardwatch.ledger.entry import Entry, TamperingError
from wardwatch.ledger.signatures import first_entry, signed_entry
from wardwatch.ledger.snapshot import snapshot
from wardwatch.ledger.tables import entries, state
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.signing import own_key
from wardwatch_chaincode.contract import invoke
from wardwatch_chaincode.fields import canonical
from wardwatch_chaincode.transaction import RefusedError, Transaction

ENTRIES_PER_READ = 200
HEIGHT = sa.select(sa.func.coalesce(sa.func.max(entries.c.number) + 1, 0))


class StoredState:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> bytes | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        return dict(self._where(state.c.key.in_(keys)))

    def between(self, start: str, end: str) -> list[tuple[str, bytes]]:
        return self._where((state.c.key >= start) & (state.c.key < end))

    def _where(self, condition: sa.ColumnElement[bool]) -> list[tuple[str, bytes]]:
        rows = self._connection.execute(state.select().where(condition).order_by(state.c.key))
        return [(key, value.encode()) for key, value in rows]


class EmbeddedBackend:
    name = "embedded"
    chaincode = "wardwatch"

    def __init__(self, database: Database, key_file: Path, organisation: str) -> None:
        """The key is kept out of the database, so that access to the database is not enough to forge an entry."""
        self.organisation = organisation
        self._database, self._key_file = database, key_file
        self._opened: tuple[Ed25519PrivateKey, str] | None = None
        self._turn = threading.Lock()  # Spares threads from running a call only to lose the race for its number.

    def open(self) -> str:
        return self._open()[1]

    def submit(self, function: str, arguments: dict[str, Any]) -> Any:
        """The contract runs outside any write transaction, so a large batch never makes an alert wait."""
        key, _ = self._open()
        with self._turn:
            while True:
                with snapshot(self._database) as connection:
                    number, previous = _next_link(connection)
                    transaction, result = self._run(connection, number, function, arguments)
                if not transaction.writes:
                    return result
                described = self._describe(transaction, function, arguments)
                entry = signed_entry(key, index=number, previous=previous, transactions=[described])
                if self._append(entry, transaction.writes):
                    return result

    def evaluate(self, function: str, arguments: dict[str, Any]) -> Any:
        with snapshot(self._database) as connection:
            return self._run(connection, 0, function, arguments)[1]

    def height(self) -> int:
        with self._database.read() as connection:
            return int(connection.execute(HEIGHT).scalar_one())

    def lines(self, start: int, stop: int) -> Iterator[str]:
        query = entries.select().where(entries.c.number < stop).order_by(entries.c.number).limit(ENTRIES_PER_READ)
        while True:
            with self._database.read() as connection:
                rows = connection.execute(query.where(entries.c.number >= start)).all()
            if not rows:
                return
            yield from (row.body for row in rows)
            start = rows[-1].number + 1

    def audit(self, chain: Chain) -> Iterator[Entry]:
        """Also checks that the ledger is this key's, and that the stored state is what its entries wrote."""
        own = first_entry(self._load_key())
        with snapshot(self._database) as connection:
            height = connection.execute(HEIGHT).scalar_one()
            rows = connection.execute(state.select().execution_options(yield_per=1000))
            stored = {key: _fingerprint(str(value).encode()) for key, value in rows}
        written: dict[str, bytes] = {}
        for entry in map(chain.append, self.lines(0, height)):
            if chain.ledger != own["hash"]:
                raise TamperingError(f"entry 0: it was not made with the key in {self._key_file}")
            for transaction in entry["transactions"]:
                written.update((key, _fingerprint(canonical(value))) for key, value in transaction["writes"].items())
            yield entry
        chain.finish()
        if differing := stored.items() ^ written.items():
            raise TamperingError(
                f"the stored value of {min(differing)[0]!r} is not what entries 0 to {height - 1} wrote: "
                f"it was changed, or entry {height} and any after it were removed"
            )

    def evidence(self, transaction: str) -> list[Entry]:
        return [json.loads(line) for number in (0, int(transaction)) for line in self.lines(number, number + 1)]

    def close(self) -> None:
        """The database belongs to whoever opened it."""

    def _open(self) -> tuple[Ed25519PrivateKey, str]:
        if self._opened is None:
            key = self._load_key() if self.height() else own_key(self._key_file)
            first = first_entry(key)
            if not self.height():
                self._append(first, {})
            if list(self.lines(0, 1)) != [canonical(first).decode()]:
                raise PreconditionError(f"the ledger in the database was not started with the key in {self._key_file}")
            self._opened = key, first["hash"]
        return self._opened

    def _load_key(self) -> Ed25519PrivateKey:
        if not self._key_file.exists():
            raise PreconditionError(f"the ledger's key {self._key_file} is missing: set WARDWATCH_LEDGER_KEY")
        return own_key(self._key_file)

    def _run(
        self, connection: sa.Connection, number: int, function: str, arguments: dict[str, Any]
    ) -> tuple[Transaction, Any]:
        transaction = Transaction(StoredState(connection), str(number), self.organisation, int(time.time()))
        try:
            return transaction, json.loads(invoke(transaction, function, canonical(arguments)))
        except RefusedError as refusal:
            raise ERROR_OF_STATUS[refusal.status](str(refusal)) from None

    def _describe(self, transaction: Transaction, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
        event = transaction.event
        return {
            "id": transaction.id,
            "time": transaction.time,
            "organisation": transaction.caller,
            "chaincode": self.chaincode,
            "function": function,
            "arguments": arguments,
            "event": event and {"name": event[0], "payload": json.loads(event[1])},
            "valid": True,
            "writes": {key: json.loads(value) for key, value in transaction.writes.items()},
        }

    def _append(self, entry: Entry, writes: dict[str, bytes]) -> bool:
        """False if another replica took this number first, in which case what the call read may be stale."""
        row = {"number": entry["index"], "body": canonical(entry).decode()}
        values = [{"key": key, "value": value.decode()} for key, value in writes.items()]
        with self._database.write() as connection:
            claim = insert(connection, entries).values(row).on_conflict_do_nothing().returning(entries.c.number)
            if connection.scalar(claim) is None:
                return False
            if values:
                put = insert(connection, state)
                connection.execute(
                    put.on_conflict_do_update(index_elements=["key"], set_={"value": put.excluded.value}), values
                )
        return True


def _next_link(connection: sa.Connection) -> tuple[int, str]:
    last = connection.execute(entries.select().order_by(entries.c.number.desc()).limit(1)).first()
    try:
        return last.number + 1, json.loads(last.body)["hash"]  # type: ignore[union-attr]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise PreconditionError("the ledger's last entry is damaged: run `wardwatch ledger verify`") from None


def _fingerprint(value: bytes) -> bytes:
    return hashlib.sha256(value).digest()
