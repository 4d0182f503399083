"""Compares the incidents in the database with the audit trail's records of them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from wardwatch.ledger.entry import TamperingError, blaming, reading
from wardwatch.ledger.tables import records
from wardwatch.runtime.outbox import INCIDENT_ERASED, INCIDENT_REVISED
from wardwatch.runtime.revisions import digest_of, listed_columns
from wardwatch.runtime.tables import incidents, outbox, revisions

Incident = tuple[str, str]  # Site and id.
Events = list[tuple[str, dict[str, Any]]]  # Topics and payloads.

RECORDED = (
    (records.c.site == revisions.c.site)
    & (records.c.incident == revisions.c.incident)
    & (records.c.revision == revisions.c.number)
)
LISTED = (incidents.c.site == revisions.c.site) & (incidents.c.id == revisions.c.incident)
# Every revision, once for each of its records, beside its incident's row.
HISTORY = (
    sa.select(revisions, records.c.body.label("record"), *(c.label(f"listed_{c.name}") for c in incidents.c))
    .select_from(revisions.outerjoin(records, RECORDED).outerjoin(incidents, LISTED))
    .order_by(*revisions.primary_key)
    .execution_options(yield_per=1000)
)


def check_incidents(connection: sa.Connection, reader: str | None) -> int:
    """Returns the number of revisions checked."""

    def named(site: str, incident: str) -> str:
        return f"incident {incident!r} of {site!r}" if reader in (None, site) else "an incident of another site"

    unsealed, checked = _unsealed(connection), 0
    with reading("an incident in the database"), connection.execute(HISTORY) as history:
        for incident, group in groupby(history, lambda row: (row.site, row.incident)):
            rows = list(group)
            with blaming(named(*incident)):
                checked += _check_history(rows, unsealed.get(incident, []))
    lost = sa.select(records.c.site, records.c.incident, records.c.revision).where(records.c.incident.is_not(None))
    if row := connection.execute(lost.where(~sa.exists().where(RECORDED)).limit(1)).first():
        raise TamperingError(f"{named(row.site, row.incident)}: revision {row.revision} was removed")
    if row := connection.execute(incidents.select().where(~sa.exists().where(LISTED)).limit(1)).first():
        raise TamperingError(f"{named(row.site, row.id)}: it has no revision")
    return checked


def _unsealed(connection: sa.Connection) -> dict[Incident, Events]:
    """Events about incidents that are still waiting in the outbox."""
    sealed = sa.select(sa.func.coalesce(sa.func.max(records.c.position), 0)).scalar_subquery()
    query = outbox.select().where(outbox.c.position > sealed, outbox.c.topic.in_((INCIDENT_REVISED, INCIDENT_ERASED)))
    events = defaultdict(list)
    with reading("the outbox"):
        for event in connection.execute(query):
            events[event.site, event.payload["incident"]].append((event.topic, event.payload))
    return events


def _check_history(rows: Sequence[sa.Row[Any]], unsealed: Events) -> int:
    sealed = (json.loads(row.record) for row in rows if row.record)
    recorded, erased = defaultdict(list), 0
    for topic, payload in [*((record["topic"], record["payload"]) for record in sealed), *unsealed]:
        if topic == INCIDENT_ERASED:
            erased = max(erased, payload["revision"])
        else:
            recorded[payload["revision"]].append(payload)
    for row in rows:
        if not recorded[row.number]:
            raise TamperingError(f"revision {row.number} was never recorded")
        if row.body is None and row.number > erased:
            raise TamperingError(f"revision {row.number} was erased, and not by retention")
        digests = {row.digest} if row.body is None else {row.digest, digest_of(row.salt, row.body)}
        if any(digests != {event["digest"]} or event["author"] != row.author for event in recorded[row.number]):
            raise TamperingError(f"revision {row.number} was changed after it was recorded")
    latest = rows[-1]
    expected = listed_columns(json.loads(latest.body)) if latest.body else {}
    expected["revision"] = latest.number if latest.body else None
    if any(latest._mapping[f"listed_{name}"] != value for name, value in expected.items()):
        raise TamperingError(f"its row in the list of incidents was removed, or differs from revision {latest.number}")
    return len(recorded)
