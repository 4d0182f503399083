"""Which events are news for a SIEM. An attack changes its incident every second, and few of those changes are."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.runtime import outbox
from wardwatch.runtime.tables import revisions

SILENCE = "silent_sensor"  # its category
_SENSOR_TOPICS = {
    outbox.SENSOR_SILENT: "has fallen silent, so its network is not being watched",
    outbox.SENSOR_HEARD: "is heard again",
    outbox.SENSOR_RETIRED: "has been retired",
}
TOPICS = (outbox.INCIDENT_REVISED, *_SENSOR_TOPICS)
_TRIAGE = {"status": "new", "verdict": None, "assignee": None}


@dataclass(frozen=True)
class Alert:
    id: str  # of this message: the same each time it is sent
    finding: str  # of the incident, or of the sensor's silence
    site: str
    time: datetime
    activity: Literal["create", "update", "close"]
    category: str
    severity: Severity
    summary: str
    incident: dict[str, Any] = field(default_factory=dict)  # as `incidents --format jsonl` has it, with its triage
    sensor: str = ""

    def moment(self, name: str) -> int:
        """A time of the incident, in milliseconds since 1970."""
        return milliseconds(datetime.fromisoformat(self.incident[name]))


def milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)


def _gist(incident: dict[str, Any]) -> tuple[Any, ...]:
    """It changes with the verdicts, with each tenfold growth, and every ten minutes that the attack goes on."""
    sizes = (len(str(incident[name])) for name in ("packets", "source_count", "target_count"))
    lasted = datetime.fromisoformat(incident["last_seen"]) - datetime.fromisoformat(incident["first_seen"])
    triage = (incident.get(name, default) for name, default in _TRIAGE.items())
    return incident["severity"], incident["category"], lasted.total_seconds() // 600, *sizes, *triage


def _of_revision(connection: sa.Connection, event: outbox.Event, floor: Severity) -> Alert | None:
    id, number = event.payload["incident"], event.payload["revision"]
    both = sa.select(revisions.c.number, revisions.c.body).filter_by(site=event.site, incident=id)
    rows = connection.execute(both.where(revisions.c.number.between(number - 1, number)))
    bodies = {row.number: json.loads(row.body) for row in rows if row.body}
    before, incident = bodies.get(number - 1), bodies.get(number)
    was_sent = before is not None and Severity(before["severity"]).rank >= floor.rank
    if incident is None or (before is not None and _gist(before) == _gist(incident)):
        return None
    if not was_sent and Severity(incident["severity"]).rank < floor.rank:
        return None
    shown = _TRIAGE | {name: value for name, value in incident.items() if name != "comments"} | {"revision": number}
    activity: Any = "close" if shown["status"] == "closed" else "update" if was_sent else "create"
    facts = incident["category"], Severity(incident["severity"]), incident["summary"]
    return Alert(f"{id}-{number}", id, event.site, event.created_at, activity, *facts, shown)


def alert_of(connection: sa.Connection, event: outbox.Event, floor: Severity) -> Alert | None:
    """Analysts' comments are free text that may name a patient, so they never leave. A silence passes any floor."""
    if event.topic == outbox.INCIDENT_REVISED:
        return _of_revision(connection, event, floor)
    if event.topic not in _SENSOR_TOPICS:
        return None
    sensor = event.payload["sensor"]
    activity: Any = "create" if event.topic == outbox.SENSOR_SILENT else "close"
    facts = SILENCE, Severity.HIGH, f"The sensor {sensor} {_SENSOR_TOPICS[event.topic]}."
    finding = f"silence:{event.site}:{sensor}"
    return Alert(f"silence-{event.position}", finding, event.site, event.created_at, activity, *facts, sensor=sensor)
