"""Incidents and other audited events, written as the services write them."""

from wardwatch.runtime import outbox, revisions

INCIDENT = {
    "site": "north",
    "category": "recon",
    "severity": "high",
    "first_seen": "2026-03-01T10:00:02Z",
    "last_seen": "2026-03-01T10:00:09Z",
    "packets": 2011,
    "sources": [{"ip": "10.0.0.9", "mac": "02:00:00:00:00:09"}],
}


def raise_incidents(database, *ids, **fields):
    with database.write() as connection:
        for id in ids:
            revisions.revise(connection, INCIDENT | {"id": id} | fields, "sensor")


def edit(database, id, **fields):
    with database.write() as connection:
        revisions.revise(connection, {"site": "north", "id": id} | fields, "analyst")


def publish(database, topic, **payload):
    with database.write() as connection:
        return outbox.publish(connection, topic, "north", payload)
