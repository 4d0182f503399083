import json

import pytest

from tests.ledger.exports import each_edit, sample
from tests.ledger.incidents import edit, publish, raise_incidents
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.proofs import check_proof
from wardwatch.ledger.proving import prove_event, prove_incident
from wardwatch.runtime import revisions, tables
from wardwatch.runtime.errors import NotFoundError, PreconditionError


@pytest.mark.parametrize("backend", ["embedded", "fabric"])
def test_a_proof_of_format_1_holds_on_its_own_ledger_and_fails_with_any_value_changed(backend):
    text, ledger = sample(f"{backend}-proof.json"), json.loads(sample(f"{backend}.jsonl").splitlines()[0])["hash"]
    proven = check_proof(text, ledger)
    assert (proven.incident["id"], proven.incident["packets"], proven.organisation) == ("b2", 2011, "Org1")
    with pytest.raises(TamperingError, match="is from ledger"):
        check_proof(text, 64 * "0")
    for _, edited in each_edit(json.loads(text)):
        with pytest.raises(TamperingError):
            check_proof(json.dumps(edited))


def test_every_revision_and_event_has_a_proof_that_discloses_nothing_else(trail):
    raise_incidents(trail.database, "wanted")
    raise_incidents(trail.database, "neighbour", sources=[{"ip": "10.9.9.9"}])
    block = publish(trail.database, "block.approved", by="analyst")
    edit(trail.database, "wanted", status="closed")
    first, latest = (prove_incident(trail, "north", "wanted", number) for number in (1, None))
    ledger = trail.backend.open()
    assert [check_proof(proof, ledger).incident.get("status") for proof in (first, latest)] == [None, "closed"]
    assert not [secret for secret in ("neighbour", "10.9.9.9", "block.approved") if secret in first + latest]
    proven = check_proof(prove_event(trail, "north", block), ledger)
    assert (proven.record["topic"], proven.record["payload"], proven.incident) == (
        "block.approved",
        {"by": "analyst"},
        None,
    )
    with pytest.raises(NotFoundError, match="no revision 3 of incident 'wanted'"):
        prove_incident(trail, "north", "wanted", 3)


def test_a_changed_incident_gets_no_proof_and_an_erased_one_a_proof_without_content(trail):
    raise_incidents(trail.database, "a", "b")
    trail.flush()
    with trail.database.write() as connection:
        connection.execute(tables.revisions.update().filter_by(incident="a").values(body="{}"))
    with pytest.raises(PreconditionError, match="not the one that was recorded"):
        prove_incident(trail, "north", "a")
    with trail.database.write() as connection:
        revisions.erase(connection, tables.now())
    proven = check_proof(prove_incident(trail, "north", "b"))
    assert (proven.record["payload"]["incident"], proven.incident) == ("b", None)
