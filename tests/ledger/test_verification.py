"""The database against the ledger."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tests.ledger.incidents import edit, raise_incidents
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.merkle import root_of
from wardwatch.ledger.records import leaf_of
from wardwatch.ledger.tables import batches, records
from wardwatch.ledger.verification import verify
from wardwatch.runtime import revisions, tables

GONE = "DELETE FROM revisions WHERE incident = 'b'; DELETE FROM incidents WHERE id = 'b'"
TAMPERING = {
    "UPDATE revisions SET body = replace(body, '2011', '1') WHERE incident = 'b'": "'b' .*revision 1 was changed",
    "UPDATE revisions SET body = replace(body, '2011', '1') WHERE incident = 'a' AND number = 1": "'a' .*1 was changed",
    "UPDATE revisions SET author = 'sensor' WHERE number = 2": "'a' .*revision 2 was changed",
    "UPDATE revisions SET salt = NULL WHERE incident = 'b'": "'b' .*malformed",
    "UPDATE revisions SET body = NULL, salt = NULL, erased_at = created_at WHERE incident = 'b'": "not by retention",
    "UPDATE revisions SET site = 'south' WHERE incident = 'b'": "'b' of 'south'.*never recorded",
    "UPDATE incidents SET severity = 0 WHERE id = 'b'": "'b' .*differs from revision 1",
    "UPDATE incidents SET revision = 1 WHERE id = 'a'": "'a' .*differs from revision 2",
    "DELETE FROM incidents WHERE id = 'b'": "'b' .*was removed",
    "DELETE FROM revisions WHERE number = 2; UPDATE incidents SET revision = 1, state = 'new'": (
        "'a' .*revision 2 was removed"
    ),
    GONE: "'b' .*revision 1 was removed",
    f"{GONE}; DELETE FROM ledger_records WHERE incident = 'b'": "record was changed or removed",
    f"{GONE}; UPDATE ledger_records SET incident = NULL WHERE incident = 'b'": "filed under another",
    "DELETE FROM revisions; DELETE FROM incidents; DELETE FROM ledger_records; DELETE FROM ledger_batches": (
        r"entry \d+: the records that it anchors"
    ),
    "INSERT INTO ledger_records VALUES (99, 'north', 'incident.erased', 'b', 1, '{}')": "in no batch",
    "INSERT INTO incidents SELECT site, 'c', 1, 9, category, 1, first_seen, last_seen, updated_at, "
    "state, assignee, words FROM incidents WHERE id = 'b'": "'c' .*no revision",
}


@pytest.fixture
def recorded(trail):
    raise_incidents(trail.database, "a", "b")
    edit(trail.database, "a", status="closed")
    trail.flush()
    return trail


def execute(trail, script):
    with trail.database.write() as connection:
        for statement in script.split("; "):
            connection.execute(sa.text(statement))


def test_every_way_of_changing_an_incident_is_found(recorded):
    touched = (tables.revisions, tables.incidents, records, batches)
    with recorded.database.read() as connection:
        saved = {table: [row._asdict() for row in connection.execute(table.select())] for table in touched}
    for script, problem in TAMPERING.items():
        execute(recorded, script)
        with pytest.raises(TamperingError, match=problem):
            verify(recorded)
        with recorded.database.write() as connection:
            for table, rows in saved.items():
                connection.execute(table.delete())
                connection.execute(table.insert(), rows)
    assert verify(recorded).revisions == 3


def test_a_forger_who_recomputes_every_hash_in_the_database_is_found_by_the_root(recorded):
    with recorded.database.write() as connection:
        [old] = revisions.history(connection, "north", "b")
        body = old.body.replace("10.0.0.9", "10.0.0.7")
        digest = revisions.digest_of(old.salt, body)
        connection.execute(tables.revisions.update().filter_by(incident="b").values(body=body, digest=digest))
        connection.execute(records.update().values(body=sa.func.replace(records.c.body, old.digest, digest)))
        leaves = [leaf_of(row.body) for row in connection.execute(records.select().order_by(records.c.position))]
        connection.execute(batches.update().values(root=root_of(leaves).hex(), destination=None, transaction=None))
    recorded.flush()
    with pytest.raises(TamperingError, match="the records that it anchors were changed"):
        verify(recorded)


def test_deleting_an_incident_and_raising_a_milder_one_in_its_place_is_found(recorded):
    execute(recorded, GONE)
    raise_incidents(recorded.database, "b", severity="low")
    recorded.flush()
    with pytest.raises(TamperingError, match=r"'b' .*revision 1 was changed"):
        verify(recorded)


def test_an_analysts_edit_and_retention_are_not_tampering_before_or_after_they_are_anchored(recorded):
    def retention():
        with recorded.database.write() as connection:
            assert revisions.erase(connection, tables.now()) == 2

    for change, events in (
        (lambda: edit(recorded.database, "b", severity="low", note="a vendor's scanner"), 1),
        (retention, 2),
        (lambda: raise_incidents(recorded.database, "a"), 1),
    ):
        change()
        assert verify(recorded).waiting == events
        recorded.flush()
        assert verify(recorded).waiting == 0
    assert (verify(recorded).records, verify(recorded).revisions) == (7, 5)
    execute(recorded, "UPDATE revisions SET body = NULL WHERE number = 3; DELETE FROM incidents")
    with pytest.raises(TamperingError, match="revision 3 was erased, and not by retention"):
        verify(recorded)


def test_a_site_learns_of_tampering_elsewhere_and_not_of_the_incident(recorded):
    execute(recorded, "DELETE FROM incidents WHERE id = 'b'")
    with pytest.raises(TamperingError, match="an incident of another site") as found:
        verify(recorded, reader="south")
    assert "north" not in str(found.value)


def test_work_that_goes_on_during_a_check_is_not_mistaken_for_tampering(recorded):
    stop = threading.Event()

    def work():
        for number in range(1000):
            edit(recorded.database, "a", packets=number)
            recorded.flush()
            if stop.is_set():
                return

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        try:
            checked = [verify(recorded).revisions for _ in range(5)]
        finally:
            stop.set()
    working.result()
    assert checked == sorted(checked)
