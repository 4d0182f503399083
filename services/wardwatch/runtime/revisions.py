"""Incidents as immutable revisions, each with a salted hash for the ledger."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.runtime import incident_index, outbox
from wardwatch.runtime.database import insert
from wardwatch.runtime.incident_index import listed_columns
from wardwatch.runtime.tables import incidents, now, revisions

# Each incident's row in `incidents`, with the `body` of its latest revision.
CURRENT = sa.select(incidents, revisions.c.body).join(
    revisions,
    (revisions.c.site == incidents.c.site)
    & (revisions.c.incident == incidents.c.id)
    & (revisions.c.number == incidents.c.revision),
)
_ONE = CURRENT.where(incidents.c.site == sa.bindparam("site"), incidents.c.id == sa.bindparam("id"))


@dataclass(frozen=True)
class Revision:
    """Retention leaves a tombstone: `erased_at` is set, `salt` and `body` are gone, and the digest stays."""

    site: str
    incident: str
    number: int
    author: str
    created_at: datetime
    digest: str
    salt: bytes | None
    body: str | None  # the incident as JSON, exactly as it was hashed
    erased_at: datetime | None


def digest_of(salt: bytes, body: str) -> str:
    return hashlib.sha256(salt + body.encode()).hexdigest()


def current(connection: sa.Connection, site: str, incident: str) -> dict[str, Any] | None:
    row = connection.execute(_ONE, {"site": site, "id": incident}).first()
    return None if row is None else json.loads(row.body)


def history(connection: sa.Connection, site: str | None = None, incident: str | None = None) -> Iterator[Revision]:
    """Revisions and tombstones in order: of one incident, of one site, or all."""
    chosen = {name: value for name, value in (("site", site), ("incident", incident)) if value is not None}
    query = revisions.select().filter_by(**chosen).order_by(*revisions.primary_key)
    with connection.execute(query.execution_options(yield_per=1000)) as rows:
        yield from (Revision(**row._mapping) for row in rows)


def revise(connection: sa.Connection, changes: dict[str, Any], author: str) -> Revision | None:
    """Lays `changes`, which hold at least `site` and `id`, over an incident. Gives None if nothing changes.

    Fields that `changes` leaves out stay, so the pipeline and an analyst never undo each other's work. The one
    exception: a closed incident that grows more severe is new again, since its verdict was on less.
    """
    site, incident = changes["site"], changes["id"]
    outbox.lock(connection)
    row = connection.execute(_ONE, {"site": site, "id": incident}).first()
    before = None if row is None else json.loads(row.body)
    content = (before or {}) | json.loads(json.dumps(changes))
    if content == before:
        return None
    if row and content.get("status") == "closed" and Severity(content["severity"]).rank > row.severity:
        content |= {"status": "new", "verdict": None}
    last = connection.scalar(sa.select(sa.func.max(revisions.c.number)).filter_by(site=site, incident=incident))
    salt, body = secrets.token_bytes(16), json.dumps(content, sort_keys=True, separators=(",", ":"))
    revision = Revision(site, incident, (last or 0) + 1, author, now(), digest_of(salt, body), salt, body, None)
    connection.execute(revisions.insert(), vars(revision))
    event = {"incident": incident, "revision": revision.number, "digest": revision.digest, "author": author}
    summary = {
        "revision": revision.number,
        "position": outbox.publish(connection, outbox.INCIDENT_REVISED, site, event),
        "updated_at": revision.created_at,
        "words": incident_index.words(content),
        **listed_columns(content),
    }
    upsert = insert(connection, incidents).values(site=site, id=incident, **summary)
    connection.execute(upsert.on_conflict_do_update(index_elements=["site", "id"], set_=summary))
    incident_index.update(connection, before if row and row.words else None, content)
    return revision


def index_older(connection: sa.Connection, limit: int = 200) -> int:
    """Indexes incidents that an earlier release stored, and says how many."""
    outbox.lock(connection)
    rows = connection.execute(CURRENT.where(incidents.c.words.is_(None)).limit(limit)).all()
    for row in rows:
        content = json.loads(row.body)
        incident_index.update(connection, None, content)
        stored = incidents.update().filter_by(site=row.site, id=row.id)
        connection.execute(stored.values(words=incident_index.words(content)))
    return len(rows)


def erase(connection: sa.Connection, before: datetime, limit: int = 500) -> int:
    """Leaves tombstones of incidents unchanged since `before`, once every consumer of the outbox has seen them."""
    outbox.lock(connection)
    passed = outbox.head(connection) - max(outbox.backlogs(connection).values(), default=0)
    old = CURRENT.where(incidents.c.updated_at < before, incidents.c.position <= passed).limit(limit)
    rows = connection.execute(old).all()
    for row in rows:
        if row.words:
            incident_index.remove(connection, row)
        whole = revisions.update().filter_by(site=row.site, incident=row.id, erased_at=None)
        connection.execute(whole.values(salt=None, body=None, erased_at=now()))
        connection.execute(incidents.delete().filter_by(site=row.site, id=row.id))
        outbox.publish(connection, outbox.INCIDENT_ERASED, row.site, {"incident": row.id, "revision": row.revision})
    return len(rows)
