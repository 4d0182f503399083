"""One site's blocks, from proposal to end. Every change goes to the ledger, as a hash that shows no address."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.blocking.policy import APPROVE, OBSERVE, Policy
from wardwatch.blocking.tables import block_policies, blocks
from wardwatch.firewall.scope import Scope
from wardwatch.runtime import outbox
from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import NotFoundError, PreconditionError
from wardwatch.runtime.identity import checked_name
from wardwatch.runtime.revisions import digest_of
from wardwatch.runtime.tables import now

PROPOSED, ACTIVE, EXPIRED, LIFTED, REJECTED, WITHDRAWN = STATES = (
    *("proposed", "active", "expired", "lifted", "rejected", "withdrawn"),
)
MAX_PROPOSED = 1000  # of one site; past it the oldest is withdrawn
CHANGES = Counter("wardwatch_blocks", "Blocks that have entered each state", ["state"])


def scope_of(row: Any) -> Scope:
    source, targets, protocol, ports = json.loads(row.scope)
    return Scope(source, tuple(targets), protocol, tuple(ports))


def version_of(connection: sa.Connection, site: str) -> int:
    return connection.scalar(sa.select(block_policies.c.version).filter_by(site=site)) or 0


class Register:
    """Lives for one transaction."""

    def __init__(self, connection: sa.Connection, site: str, changing: bool = True) -> None:
        """`changing` makes other writers wait, so that the cap and the mode hold across replicas."""
        self._connection, self._site = connection, site
        if changing:
            outbox.lock(connection)
        self.policy = Policy(**connection.scalar(sa.select(block_policies.c.policy).filter_by(site=site)) or {})

    def where(self, **equal: Any) -> Sequence[Any]:
        """Oldest first."""
        query = blocks.select().filter_by(site=self._site, **equal).order_by(blocks.c.position)
        return self._connection.execute(query).all()

    def get(self, id: str) -> Any:
        if not (rows := self.where(id=checked_name("id", id))):
            raise NotFoundError(f"id: there is no block {id}")
        return rows[0]

    def count(self, state: str) -> int:
        counted = sa.select(sa.func.count()).select_from(blocks).filter_by(site=self._site, state=state)
        return self._connection.execute(counted).scalar_one()

    def _announce(self, id: str, state: str, digest: str, by: str | None, **facts: Any) -> int:
        CHANGES.labels(state).inc()
        event = {"block": id, "state": state, "digest": digest, "by": by, **facts}
        return outbox.publish(self._connection, outbox.BLOCK_CHANGED, self._site, event)

    def _store(self, **values: Any) -> None:
        fresh = insert(self._connection, block_policies).values(
            {"site": self._site, "policy": {}, "version": 0} | values
        )
        self._connection.execute(fresh.on_conflict_do_update(index_elements=["site"], set_=values))

    def amend(self, row: Any, **values: Any) -> None:
        self._connection.execute(blocks.update().filter_by(site=self._site, id=row.id).values(values))

    def propose(self, scope: Scope, incident: str, by: str | None, **facts: Any) -> Any:
        """`facts` are its reason, note, seconds, and whether it is protected and proven."""
        if self.count(PROPOSED) >= MAX_PROPOSED:
            self.end(self.where(state=PROPOSED)[0], WITHDRAWN, f"over {MAX_PROPOSED:,} proposals were waiting")
        id, salt, body = secrets.token_hex(6), secrets.token_bytes(16), json.dumps(list(vars(scope).values()))
        position = self._announce(id, PROPOSED, digest_of(salt, body), by, incident=incident)
        facts |= {"source": scope.source, "scope": body, "salt": salt, "incident": incident, "position": position}
        self._connection.execute(
            blocks.insert().values(site=self._site, id=id, state=PROPOSED, proposed_by=by, proposed_at=now(), **facts)
        )
        return self.get(id)

    def start(self, row: Any, by: str | None, seconds: int) -> None:
        """The one way into force, so these limits bind people and Wardwatch alike."""
        if row.state != PROPOSED:
            raise PreconditionError(f"id: block {row.id} is {row.state}, and no longer a proposal")
        if refusal := self.policy.exemption(row.source) or self.policy.obstacle(self.count(ACTIVE)):
            raise PreconditionError(refusal)
        version = self._announce(row.id, ACTIVE, digest_of(row.salt, row.scope), by, seconds=seconds)
        times = {"seconds": seconds, "started_at": (start := now()), "expires_at": start + timedelta(seconds=seconds)}
        self.amend(row, state=ACTIVE, note="", approved_by=by, version=version, **times)
        self._store(version=version)

    def end(self, row: Any, state: str, note: str = "", by: str | None = None) -> None:
        position = self._announce(row.id, state, digest_of(row.salt, row.scope), by)
        self.amend(row, state=state, note=note, ended_by=by, ended_at=now())
        if row.state == ACTIVE:
            self._store(version=position)

    def undo(self, row: Any, by: str) -> None:
        if row.state not in (PROPOSED, ACTIVE):
            raise PreconditionError(f"id: block {row.id} is {row.state} already")
        self.end(row, LIFTED if row.state == ACTIVE else REJECTED, by=by)

    def adopt(self, policy: Policy, by: str) -> int:
        """Ends whatever the new policy forbids, and gives the number of blocks lifted."""
        if policy != self.policy:
            event = asdict(policy) | {"never_block": len(policy.never_block), "by": by}
            outbox.publish(self._connection, outbox.BLOCKING_CHANGED, self._site, event)
            self._store(policy=asdict(policy))
        self.policy, before = policy, self.count(ACTIVE)
        for row in self.where(state=PROPOSED):
            if note := policy.exemption(row.source):
                self.end(row, WITHDRAWN, note, by)
        for row in self.where(state=ACTIVE):
            is_unwanted = policy.mode == OBSERVE or (policy.mode == APPROVE and not row.approved_by)
            if note := f"the mode was set to {policy.mode}" if is_unwanted else policy.exemption(row.source):
                self.end(row, LIFTED, note, by)
        if (active := self.count(ACTIVE)) > policy.max_active:
            raise PreconditionError(f"max_active: {active:,} blocks are active; lift some first")
        return before - active

    def lift_all(self, by: str) -> int:
        return self.adopt(replace(self.policy, mode=OBSERVE), by)
