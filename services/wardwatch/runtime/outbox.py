"""Events for the ledger and other outputs, written in the transaction that causes them.

Positions have no gaps and follow the order of commits, so each consumer needs only its own place in the log, and a
slow one delays no other. Payloads hold hashes and names, never addresses.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import AbortedError, UnavailableError
from wardwatch.runtime.tables import now, outbox, outbox_consumers, outbox_head

MAX_BACKLOG = 10_000_000  # events that a consumer may be behind before writers are pushed back

INCIDENT_REVISED = "incident.revised"  # incident, revision, digest, author
INCIDENT_ERASED = "incident.erased"  # incident, revision (the last one erased)
MODEL_PROMOTED = "model.promoted"  # slot, model, previous, rollback, by
MEMBER_ENROLLED = "member.enrolled"  # member, role, name
MEMBER_REVOKED = "member.revoked"  # member, role, name, by
SENSOR_SILENT, SENSOR_HEARD = "sensor.silent", "sensor.heard"  # sensor, heard_at
SENSOR_RETIRED = "sensor.retired"  # sensor, by
ALLOWLIST_CHANGED = "allowlist.changed"  # allowance, change, digest, by
BLOCK_CHANGED = "block.changed"  # block, state, digest, by (null for Wardwatch itself)
BLOCKING_CHANGED = "blocking.changed"  # the policy, with only the length of its never-block list, and by

PUBLISHED = Counter("wardwatch_outbox_events", "Events written to the outbox", ["topic"])
REFUSED = Counter("wardwatch_outbox_full", "Writes pushed back because a consumer is too far behind")


@dataclass(frozen=True)
class Event:
    position: int
    topic: str
    site: str
    payload: dict[str, Any]
    created_at: datetime


def lock(connection: sa.Connection) -> None:
    """Makes other publishers wait until this transaction ends. Take it before any other lock."""
    connection.execute(sa.select(outbox_head).with_for_update())


def head(connection: sa.Connection) -> int:
    """The position of the latest event."""
    return connection.execute(sa.select(outbox_head.c.position)).scalar_one()


def publish(connection: sa.Connection, topic: str, site: str, payload: dict[str, Any]) -> int:
    bump = outbox_head.update().values(position=outbox_head.c.position + 1).returning(outbox_head.c.position)
    position: int = connection.execute(bump).scalar_one()
    slowest = connection.scalar(sa.select(sa.func.min(outbox_consumers.c.position)))
    if slowest is not None and position - slowest > MAX_BACKLOG:
        REFUSED.inc()
        raise UnavailableError(f"the outbox is full: a consumer is more than {MAX_BACKLOG:,} events behind")
    connection.execute(
        outbox.insert(), {"position": position, "topic": topic, "site": site, "payload": payload, "created_at": now()}
    )
    PUBLISHED.labels(topic).inc()
    return position


def subscribe(connection: sa.Connection, consumer: str) -> None:
    """From now on events are kept until `consumer` has passed them. It starts at the oldest one still kept."""
    oldest = connection.scalar(sa.select(sa.func.min(outbox.c.position)))
    position = head(connection) if oldest is None else oldest - 1
    connection.execute(
        insert(connection, outbox_consumers).values(name=consumer, position=position).on_conflict_do_nothing()
    )


def unsubscribe(connection: sa.Connection, consumer: str) -> None:
    connection.execute(outbox_consumers.delete().filter_by(name=consumer))


def _next(consumer: str, limit: int) -> sa.Select[Any]:
    place = sa.select(outbox_consumers.c.position).where(outbox_consumers.c.name == consumer).scalar_subquery()
    return outbox.select().where(outbox.c.position > place).order_by(outbox.c.position).limit(limit)


def pending(connection: sa.Connection, consumer: str, limit: int = 1000) -> list[Event]:
    """The next events, of every topic, that a subscribed consumer has not acknowledged."""
    return [Event(**row._mapping) for row in connection.execute(_next(consumer, limit))]


def waiting(connection: sa.Connection, consumer: str, site: str, topics: Collection[str], limit: int) -> int:
    """How many of a consumer's next `limit` events are of this site and these topics."""
    events = _next(consumer, limit).with_only_columns(outbox.c.site, outbox.c.topic).subquery()
    counted = sa.select(sa.func.count()).where(events.c.site == site, events.c.topic.in_(topics))
    return connection.execute(counted).scalar_one()


def acknowledge(connection: sa.Connection, consumer: str, events: list[Event]) -> None:
    """Moves past `events`, as `pending` gave them. Raises AbortedError if another replica has done so already."""
    if not events:
        return
    mine = (outbox_consumers.c.name == consumer) & (outbox_consumers.c.position < events[0].position)
    if not connection.execute(outbox_consumers.update().where(mine).values(position=events[-1].position)).rowcount:
        raise AbortedError(f"another replica of {consumer} has handled these events")


def backlogs(connection: sa.Connection) -> dict[str, int]:
    latest = head(connection)
    return {row.name: latest - row.position for row in connection.execute(outbox_consumers.select())}


def trim(connection: sa.Connection, before: datetime) -> int:
    """Deletes events older than `before` that every consumer has passed."""
    passed = head(connection) - max(backlogs(connection).values(), default=0)
    return connection.execute(outbox.delete().where(outbox.c.position <= passed, outbox.c.created_at < before)).rowcount
