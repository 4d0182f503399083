"""Checks an installation from end to end: the chain, the records under its roots, and the incidents behind those."""

from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from wardwatch.ledger.chain import Chain, Checkpoint
from wardwatch.ledger.entry import Entry, TamperingError, blaming, parse
from wardwatch.ledger.incidents import check_incidents
from wardwatch.ledger.merkle import root_of
from wardwatch.ledger.proofs import anchors_in
from wardwatch.ledger.records import indexed_columns, leaf_of
from wardwatch.ledger.snapshot import snapshot
from wardwatch.ledger.tables import batches, records
from wardwatch.ledger.trail import Trail, records_in, waiting


@dataclass(frozen=True)
class Verified:
    ledger: str
    head: Checkpoint
    records: int  # Under a root on the ledger.
    revisions: int
    waiting: int  # Events that have not reached the ledger, which therefore cannot vouch for them yet.


def verify(trail: Trail, checkpoint: Checkpoint | None = None, reader: str | None = None) -> Verified:
    """Raises TamperingError. Its message names no incident of a site other than `reader`, if that is given.

    The services may be running. Whatever was on the ledger before the snapshot must be in the database, and whatever
    the snapshot calls anchored must be on the ledger after it.
    """
    backend, chain = trail.backend, Chain(checkpoint)
    before = _roots(trail, backend.audit(chain))
    chain.finish()
    with snapshot(trail.database) as connection:
        stored = connection.execute(batches.select().order_by(batches.c.first)).all()
        _check_records(connection, stored)
        if lost := before.keys() - {batch.root for batch in stored}:
            raise TamperingError(
                f"entry {min(before[root] for root in lost)}: the records that it anchors were changed or removed, "
                f"unless another installation also calls its trail {trail.name!r}"
            )
        revisions, unanchored = check_incidents(connection, reader), waiting(connection)
    anchored = before | _roots(trail, map(chain.append, backend.lines(chain.height, backend.height())))
    for batch in stored:
        trail.require_own(batch)
        if batch.destination and batch.root not in anchored:
            raise TamperingError(f"record {batch.first}: the entry that anchored it is no longer on the ledger")
    covered = sum(batch._mapping["count"] for batch in stored if batch.destination)
    return Verified(chain.ledger, chain.finish(), covered, revisions, unanchored)


def _roots(trail: Trail, entries: Iterable[Entry]) -> dict[str, int]:
    """This installation's Merkle roots, each with its entry."""
    own = trail.backend.chaincode, trail.backend.organisation, trail.name
    return {
        anchor["root"]: entry["index"]
        for entry in entries
        for transaction, anchor in anchors_in(entry)
        if (transaction["chaincode"], transaction["organisation"], anchor.get("trail")) == own
    }


def _check_records(connection: sa.Connection, stored: Iterable[sa.Row[object]]) -> None:
    seen = 0
    for batch in stored:
        with blaming(f"the batch of records from {batch.first} on"):
            rows = connection.execute(records_in(batch)).all()
            if len(rows) != batch._mapping["count"] or root_of([leaf_of(row.body) for row in rows]).hex() != batch.root:
                raise TamperingError("a record was changed or removed")
            if any(indexed_columns(parse(row.body)) | {"body": row.body} != row._asdict() for row in rows):
                raise TamperingError("a record is filed under another site or incident")
        seen += len(rows)
    if seen != connection.scalar(sa.select(sa.func.count()).select_from(records)):
        raise TamperingError("the database holds a record that is in no batch")
