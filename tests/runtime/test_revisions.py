from wardwatch.runtime import outbox, revisions
from wardwatch.runtime.tables import now

INCIDENT = {
    "site": "north",
    "id": "a1",
    "category": "recon",
    "severity": "high",
    "first_seen": "2026-03-01T10:00:02Z",
    "last_seen": "2026-03-01T10:00:09Z",
    "packets": 10,
}


def test_each_change_is_a_revision_with_an_event_and_a_repeat_is_none(database):
    with database.write() as connection:
        outbox.subscribe(connection, "ledger")
        assert revisions.revise(connection, INCIDENT, "sensor").number == 1
        assert revisions.revise(connection, INCIDENT, "sensor") is None
        assert revisions.revise(connection, INCIDENT | {"packets": 20}, "sensor").number == 2
        history = list(revisions.history(connection, "north", "a1"))
        events = outbox.pending(connection, "ledger")
    assert [event.payload["digest"] for event in events] == [revisions.digest_of(r.salt, r.body) for r in history]
    assert '"packets":10' in history[0].body


def test_the_pipeline_keeps_what_an_analyst_added(database):
    with database.write() as connection:
        revisions.revise(connection, INCIDENT, "sensor")
        revisions.revise(connection, {"site": "north", "id": "a1", "status": "closed"}, "analyst")
        revisions.revise(connection, INCIDENT | {"packets": 20}, "sensor")
        assert revisions.current(connection, "north", "a1") == INCIDENT | {"packets": 20, "status": "closed"}
        assert revisions.current(connection, "south", "a1") is None


def test_retention_waits_for_consumers_and_leaves_a_tombstone(database):
    with database.write() as connection:
        outbox.subscribe(connection, "ledger")
        revision = revisions.revise(connection, INCIDENT, "sensor")
        assert revisions.erase(connection, now()) == 0
        outbox.acknowledge(connection, "ledger", outbox.pending(connection, "ledger"))
        assert revisions.erase(connection, revision.created_at) == 0
        assert revisions.erase(connection, now()) == 1
        [tombstone] = revisions.history(connection)
        assert (tombstone.body, tombstone.salt, tombstone.digest) == (None, None, revision.digest)
        assert revisions.current(connection, "north", "a1") is None
        assert [event.topic for event in outbox.pending(connection, "ledger")] == [outbox.INCIDENT_ERASED]
        assert revisions.revise(connection, INCIDENT, "sensor").number == 2
