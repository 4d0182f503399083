"""The allowlist in the database."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wardwatch.likelihood.allowlist import MAX_ENTRIES, Allowance, Allowlist
from wardwatch.likelihood.tables import allowances, suppressions
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import ExhaustedError, NotFoundError
from wardwatch.runtime.revisions import digest_of
from wardwatch.runtime.tables import now

_COUNTS = (
    sa.select(
        suppressions.c.allowance,
        sa.func.count().label("incidents"),
        sa.func.sum(sa.cast(suppressions.c.packets, sa.Double)).label("packets"),
        sa.func.max(suppressions.c.noted_at).label("latest"),
    )
    .where(suppressions.c.site == sa.bindparam("site"))
    .group_by(suppressions.c.allowance)
)


def entry_of(row: Any) -> Allowance:
    source, target, categories, reason, expires = json.loads(row.body)
    return Allowance(source, target, tuple(categories), reason, expires and datetime.fromisoformat(expires), row.id)


def _body(entry: Allowance) -> str:
    return json.dumps([*entry.subject, entry.reason, entry.expires and entry.expires.isoformat()])


def listed(connection: sa.Connection, site: str) -> Sequence[Any]:
    """Newest first."""
    query = allowances.select().filter_by(site=site, removed_at=None)
    return connection.execute(query.order_by(allowances.c.position.desc())).all()


def counts(connection: sa.Connection, site: str) -> dict[str, Any]:
    return {row.allowance: row for row in connection.execute(_COUNTS, {"site": site})}


def current(connection: sa.Connection, site: str) -> Allowlist:
    return Allowlist([entry_of(row) for row in listed(connection, site)])


def _announce(connection: sa.Connection, site: str, id: str, change: str, digest: str, by: str) -> int:
    event = {"allowance": id, "change": change, "digest": digest, "by": by}
    return outbox.publish(connection, outbox.ALLOWLIST_CHANGED, site, event)


def add(connection: sa.Connection, site: str, entries: Sequence[Allowance], by: str) -> list[str]:
    """Gives the entries' ids. One that is listed already stays as it is; one with the same subject is replaced."""
    outbox.lock(connection)
    held = {entry.subject: entry for entry in map(entry_of, listed(connection, site))}
    wanted = {entry.subject: entry for entry in entries}
    if len(held.keys() | wanted.keys()) > MAX_ENTRIES:
        raise ExhaustedError(f"allowances: a site has at most {MAX_ENTRIES:,}")
    for subject, entry in wanted.items():
        before = held.get(subject)
        if before and _body(before) == _body(entry):
            continue
        held[subject] = entry = replace(entry, id=secrets.token_hex(6))
        if before:
            counted = suppressions.update().filter_by(site=site, allowance=before.id)
            connection.execute(counted.values(allowance=entry.id))
            remove(connection, site, before.id, by)
        salt, body = secrets.token_bytes(16), _body(entry)
        position = _announce(connection, site, entry.id, "added", digest_of(salt, body), by)
        facts = {"body": body, "salt": salt, "position": position, "added_by": by, "added_at": now()}
        connection.execute(allowances.insert(), {"site": site, "id": entry.id, **facts})
    return [held[subject].id for subject in wanted]


def remove(connection: sa.Connection, site: str, id: str, by: str) -> None:
    outbox.lock(connection)
    row = connection.execute(allowances.select().filter_by(site=site, id=id, removed_at=None)).first()
    if row is None:
        raise NotFoundError(f"id: the allowlist has no entry {id}")
    position = _announce(connection, site, id, "removed", digest_of(row.salt, row.body), by)
    connection.execute(allowances.update().filter_by(site=site, id=id).values(position=position, removed_at=now()))


def note(connection: sa.Connection, site: str, allowance: str, case: str, packets: int) -> None:
    statement = insert(connection, suppressions).values(
        site=site, allowance=allowance, case=case, packets=packets, noted_at=now()
    )
    grown = {"packets": packets, "noted_at": now()}
    key = ["site", "allowance", "case"]
    connection.execute(
        statement.on_conflict_do_update(index_elements=key, set_=grown, where=suppressions.c.packets < packets)
    )


def forget(connection: sa.Connection, before: datetime) -> None:
    connection.execute(allowances.delete().where(allowances.c.removed_at < before))
    connection.execute(suppressions.delete().where(suppressions.c.noted_at < before))


class Allowlists:
    """Each site's allowlist, read again whenever it has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: dict[str, tuple[object, Allowlist]] = {}

    def of(self, site: str) -> Allowlist:
        state = sa.select(sa.func.max(allowances.c.position), sa.func.count()).filter_by(site=site)
        with self._database.read() as connection:
            version = connection.execute(state).one()
            held = self._held.get(site)
            if held is None or held[0] != version:
                held = self._held[site] = version, current(connection, site)
        return held[1]
