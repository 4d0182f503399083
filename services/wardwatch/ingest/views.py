"""Stores what a stream has found, so that a replay or a second sensor updates an incident and never doubles it."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.incident import Severity
from wardwatch.ingest.leases import Lease
from wardwatch.ingest.tables import views
from wardwatch.runtime import revisions
from wardwatch.runtime.tables import incidents

SKEW = timedelta(seconds=60)  # by which two sensors' clocks may differ
INCIDENTS = Counter("wardwatch_incident_revisions", "Incidents opened or changed by sensors", ["category", "severity"])


def _shared_incident(connection: sa.Connection, lease: Lease, subject: str, seen: dict[str, datetime]) -> str | None:
    """The incident under which another stream has reported the same attack."""
    same_subject = (views.c.site == lease.site) & (views.c.subject == subject)
    own = sa.select(views.c.incident).where(same_subject, views.c.stream == lease.stream)
    overlapping = sa.select(views.c.incident).where(
        same_subject,
        views.c.last_seen >= seen["first_seen"] - SKEW,
        views.c.first_seen <= seen["last_seen"] + SKEW,
        views.c.incident.not_in(own),
    )
    return connection.scalar(overlapping.order_by(views.c.first_seen).limit(1))


def store(connection: sa.Connection, lease: Lease, step: int, subject: str, incident: dict[str, Any]) -> str | None:
    """The incident shows the gravest view, and of those the fullest. Call it holding the outbox's lock.

    Gives the id under which it is stored, or None for a replay of what is stored already.
    """
    key = {"stream": lease.stream, "case": incident["id"]}
    seen = {name: datetime.fromisoformat(incident[name]) for name in ("first_seen", "last_seen")}
    weight = Severity(incident["severity"]).rank << 60 | min(incident["packets"], (1 << 60) - 1)
    facts = {"step": step, "weight": weight, **seen}
    view = connection.execute(views.select().filter_by(**key)).first()
    if view is None:
        shared = _shared_incident(connection, lease, subject, seen) or incident["id"]
        connection.execute(views.insert(), {"site": lease.site, "subject": subject, "incident": shared, **key, **facts})
    elif step > view.step or weight > view.weight:
        shared = view.incident
        connection.execute(views.update().filter_by(**key), facts)
    else:
        return None
    others = sa.select(sa.func.max(views.c.weight)).filter_by(site=lease.site, incident=shared)
    rival = connection.scalar(others.where(views.c.stream != lease.stream))
    if (rival is None or weight > rival) and revisions.revise(connection, incident | {"id": shared}, lease.sensor):
        INCIDENTS.labels(incident["category"], incident["severity"]).inc()
    return shared


def forget_erased(connection: sa.Connection) -> None:
    kept = sa.exists().where(incidents.c.site == views.c.site, incidents.c.id == views.c.incident)
    connection.execute(views.delete().where(~kept))
