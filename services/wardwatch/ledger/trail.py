"""Moves audited events from the outbox to the ledger, exactly once.

Sealing turns events into a batch in the transaction that takes them from the outbox. Anchoring sends the batch's root,
which the contract stores once however often it is sent. A crash anywhere only repeats the second step.
"""

import json
import logging
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter, Gauge
from pydantic import ValidationError

from wardwatch.ledger.backend import Backend
from wardwatch.ledger.merkle import root_of
from wardwatch.ledger.records import leaf_of, record_of
from wardwatch.ledger.tables import batches, records
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import AbortedError, PreconditionError
from wardwatch_chaincode.audit import Promotion

CONSUMER = "ledger"
MAX_RECORDS = 2_000  # In a batch. Storing one holds SQLite's only writer, which alerts need too.
UNANCHORED = batches.select().where(batches.c.destination.is_(None)).order_by(batches.c.first)

ANCHORED = Counter("wardwatch_ledger_anchored_records", "Audited events whose Merkle root reached the ledger")
WAITING = Gauge("wardwatch_ledger_waiting_records", "Audited events that are not on the ledger yet")
log = logging.getLogger(__name__)


def records_in(batch: sa.Row[Any]) -> sa.Select[Any]:
    inside = records.c.position.between(batch.first, batch.first + batch._mapping["count"] - 1)
    return records.select().where(inside).order_by(records.c.position)


def waiting(connection: sa.Connection) -> int:
    sealed = connection.scalar(sa.select(sa.func.sum(batches.c["count"])).where(batches.c.destination.is_(None)))
    return int(sealed or 0) + outbox.backlogs(connection).get(CONSUMER, outbox.head(connection))


class Trail:
    def __init__(self, database: Database, backend: Backend, name: str) -> None:
        self.database, self.backend, self.name = database, backend, name
        self._subscribed = self._adopted = False

    def destination(self) -> str:
        """Where roots go: LEDGER/ORGANISATION/TRAIL."""
        return f"{self.backend.open()}/{self.backend.organisation}/{self.name}"

    def require_own(self, batch: sa.Row[Any]) -> None:
        if batch.destination is not None and batch.destination != self.destination():
            raise PreconditionError(f"the trail is anchored at {batch.destination!r}, and these settings name another")

    def seal(self) -> None:
        """Empties the outbox even while the ledger is away, so that it never fills and pushes back on alerts."""
        if not self._subscribed:
            with self.database.write() as connection:
                outbox.subscribe(connection, CONSUMER)
            self._subscribed = True
        while events := self._due():
            rows = [record_of(event) for event in events]
            root = root_of([leaf_of(row["body"]) for row in rows]).hex()
            with suppress(AbortedError), self.database.write() as connection:
                outbox.acknowledge(connection, CONSUMER, events)
                connection.execute(records.insert(), rows)
                connection.execute(batches.insert(), {"first": events[0].position, "count": len(rows), "root": root})

    def anchor(self) -> None:
        destination = self.destination()
        while True:
            with self.database.read() as connection:
                batch = connection.execute(UNANCHORED.limit(1)).first()
                if batch is None:
                    return
                promoted = connection.execute(records_in(batch).where(records.c.topic == outbox.MODEL_PROMOTED)).all()
            for record in promoted:
                self._promote(record.body)
            count = batch._mapping["count"]
            anchor = {"organisation": self.backend.organisation, "trail": self.name, "root": batch.root, "count": count}
            transaction = self.backend.submit("AnchorBatch", anchor)["transaction"]
            done = batches.update().filter_by(first=batch.first, destination=None)
            with self.database.write() as connection:
                changed = connection.execute(done.values(destination=destination, transaction=transaction)).rowcount
            ANCHORED.inc(count * changed)

    def adopt(self) -> None:
        """After a move, such as from the embedded ledger to Fabric or to a new name, has every batch anchored again."""
        if not self._adopted:
            destination = self.destination()
            with self.database.write() as connection:
                elsewhere = batches.update().where(batches.c.destination != destination)
                if moved := connection.execute(elsewhere.values(destination=None, transaction=None)).rowcount:
                    log.warning("anchoring the trail again", extra={"destination": destination, "batches": moved})
            self._adopted = True

    def flush(self) -> None:
        """Returns once every event published before the call is on the ledger."""
        for _ in range(2):  # A part batch is sealed only when none is waiting.
            self.seal()
            self.anchor()

    def _due(self) -> list[outbox.Event]:
        """While a batch is waiting only full ones join it, so an outage leaves few transactions to catch up on."""
        with self.database.read() as connection:
            WAITING.set(waiting(connection))
            blocked = connection.execute(UNANCHORED.limit(1)).first() is not None
            if blocked and outbox.backlogs(connection)[CONSUMER] < MAX_RECORDS:
                return []
            return outbox.pending(connection, CONSUMER, MAX_RECORDS)

    def _promote(self, body: str) -> None:
        record = json.loads(body)
        try:
            promotion = Promotion(
                organisation=self.backend.organisation,
                site=record["site"],
                id=leaf_of(body).hex(),
                slot=record["payload"].get("slot"),
                model=record["payload"].get("model"),
                time=round(datetime.fromisoformat(record["time"]).timestamp() * 1e6),
            )
        except ValidationError:  # It must not hold up the trail, and its record is under the root all the same.
            log.warning("a promotion names no slot or model", extra={"position": record["position"]})
        else:
            self.backend.submit("PromoteModel", promotion.model_dump())
