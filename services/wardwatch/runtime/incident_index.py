"""What finds and counts incidents without reading them. All of it follows from their content."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.runtime.database import insert
from wardwatch.runtime.tables import incident_counts, incident_parties

Content = dict[str, Any]
_PARTY = incident_parties.c.keys()
_is_party = re.compile(r"[0-9a-f]*[.:][0-9a-f.:]+").fullmatch
_DROP_PARTY = incident_parties.delete().where(*(column == sa.bindparam(column.name) for column in incident_parties.c))


def listed_columns(content: Content) -> dict[str, Any]:
    """The columns of `incidents` that repeat an incident's content."""
    return {
        "category": content["category"],
        "severity": Severity(content["severity"]).rank,
        "state": content.get("verdict") or content.get("status", "new"),
        "assignee": content.get("assignee"),
        **{name: datetime.fromisoformat(content[name]) for name in ("first_seen", "last_seen")},
    }


def parties(content: Content) -> list[str]:
    listed = (*content.get("sources", ()), *content.get("targets", ()))
    return list(dict.fromkeys(name for party in listed for name in (party.get("ip"), party.get("mac")) if name))


def words(content: Content) -> str:
    parts = [content.get(name) for name in ("id", "category", "summary", "assignee")]
    parts += [*content.get("techniques", ()), *content.get("ports", ()), *parties(content)]
    parts += [comment["text"] for comment in content.get("comments", ())]
    return " ".join(str(part) for part in parts if part).casefold()


def _party_rows(content: Content | None) -> set[tuple[Any, ...]]:
    if content is None:
        return set()
    first_seen = datetime.fromisoformat(content["first_seen"])
    return {(content["site"], party, first_seen, content["id"]) for party in parties(content)}


def _tally(site: str, listed: Mapping[str, Any]) -> dict[str, Any]:
    kind = {name: listed[name] for name in ("category", "severity", "state")}
    return {"site": site, "day": listed["first_seen"].astimezone(UTC).date(), **kind}


def _count(connection: sa.Connection, left: dict[str, Any] | None, joined: dict[str, Any] | None) -> None:
    if left != joined:
        upsert = insert(connection, incident_counts)
        total = {"incidents": incident_counts.c.incidents + upsert.excluded.incidents}
        connection.execute(
            upsert.on_conflict_do_update(index_elements=incident_counts.primary_key, set_=total),
            [key | {"incidents": step} for key, step in ((left, -1), (joined, 1)) if key],
        )


def update(connection: sa.Connection, before: Content | None, after: Content) -> None:
    """Call it holding the outbox's lock. None stands for an incident that was not in the index."""
    old, new = _party_rows(before), _party_rows(after)
    additions = insert(connection, incident_parties).on_conflict_do_nothing()
    for statement, rows in ((_DROP_PARTY, old - new), (additions, new - old)):
        if rows:
            connection.execute(statement, [dict(zip(_PARTY, row, strict=True)) for row in rows])
    _count(connection, *(_tally(each["site"], listed_columns(each)) if each else None for each in (before, after)))


def remove(connection: sa.Connection, row: Any) -> None:
    """By its row in `incidents` alone, so that a damaged revision cannot hold up retention."""
    own = incident_parties.delete().filter_by(site=row.site, first_seen=row.first_seen, id=row.id)
    connection.execute(own.where(incident_parties.c.party.in_(set(filter(_is_party, row.words.split())))))
    _count(connection, _tally(row.site, row._mapping), None)
