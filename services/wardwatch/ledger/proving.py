"""Makes proofs from the trail's records."""

from typing import Any

import sqlalchemy as sa

from wardwatch.ledger.entry import TamperingError, blaming
from wardwatch.ledger.merkle import path_to
from wardwatch.ledger.proofs import Disclosure, Proof, check_proof
from wardwatch.ledger.records import leaf_of
from wardwatch.ledger.tables import batches, records
from wardwatch.ledger.trail import Trail, records_in
from wardwatch.runtime.errors import NotFoundError, PreconditionError
from wardwatch.runtime.outbox import INCIDENT_REVISED
from wardwatch.runtime.tables import revisions


def prove_incident(trail: Trail, site: str, incident: str, number: int | None = None) -> str:
    """The proof, as JSON, of one revision: the latest unless `number` names another. It discloses that revision."""
    query = revisions.select().filter_by(site=site, incident=incident).order_by(revisions.c.number.desc()).limit(1)
    with trail.database.read() as connection:
        revision = connection.execute(query.filter_by(number=number) if number else query).first()
    if revision is None:
        raise NotFoundError(f"{site} has no {f'revision {number} of ' if number else ''}incident {incident[:80]!r}")
    disclosure = None if revision.body is None else Disclosure(salt=revision.salt.hex(), body=revision.body)
    wanted = {"site": site, "topic": INCIDENT_REVISED, "incident": incident, "revision": revision.number}
    return _prove(trail, records.select().filter_by(**wanted), disclosure)


def prove_event(trail: Trail, site: str, position: int) -> str:
    """The proof, as JSON, of the event that `outbox.publish` gave this position."""
    return _prove(trail, records.select().filter_by(site=site, position=position), None)


def _prove(trail: Trail, wanted: sa.Select[Any], disclosure: Disclosure | None) -> str:
    found = _anchored(trail, wanted)
    if found is None:
        trail.flush()
        found = _anchored(trail, wanted)
    if found is None:
        raise NotFoundError("the audit trail has no such event")
    place, transaction, bodies = found
    try:
        with blaming("its batch"):
            path = [node.hex() for node in path_to([leaf_of(body) for body in bodies], place)]
            entries = trail.backend.evidence(transaction)
            proof = Proof(format=1, incident=disclosure, record=bodies[place], leaf=place, path=path, entries=entries)
        text = proof.model_dump_json()
        check_proof(text)
    except TamperingError as error:
        raise PreconditionError(f"no proof can be made ({error}): run `wardwatch ledger verify`") from None
    return text


def _anchored(trail: Trail, wanted: sa.Select[Any]) -> tuple[int, str, list[str]] | None:
    """The record's place in its batch, the batch's transaction, and all of the batch's records."""
    with trail.database.read() as connection:
        record = connection.execute(wanted).first()
        if record is None:
            return None
        earlier = batches.select().where(batches.c.first <= record.position).order_by(batches.c.first.desc())
        batch = connection.execute(earlier.limit(1)).first()
        if batch is None or batch.transaction is None:
            return None
        bodies = [row.body for row in connection.execute(records_in(batch))]
    trail.require_own(batch)
    return record.position - batch.first, batch.transaction, bodies
