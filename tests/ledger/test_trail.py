"""From the outbox to the ledger, exactly once."""

import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from tests.ledger.gateways import MODEL, NEXT_MODEL
from tests.ledger.incidents import publish, raise_incidents
from wardwatch.ledger import trail as trails
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.proofs import anchors_in, check_proof
from wardwatch.ledger.proving import prove_incident
from wardwatch.ledger.trail import Trail
from wardwatch.ledger.verification import verify
from wardwatch.runtime import outbox
from wardwatch.runtime.errors import PreconditionError, UnavailableError


def chain(trail):
    return list(trail.backend.lines(0, trail.backend.height()))


def anchored_counts(trail):
    anchors = (anchor for line in chain(trail) for _, anchor in anchors_in(json.loads(line)))
    return [anchor["count"] for anchor in anchors if anchor["trail"] == trail.name]


def promotions(trail, slot):
    found = trail.backend.evaluate("GetPromotions", {"organisation": "Org1", "site": "north"})
    return [promotion["model"] for promotion in found if promotion["slot"] == slot]


def test_the_chain_learns_nothing_about_an_event(trail):
    raise_incidents(trail.database, "secret-incident")
    publish(trail.database, "block.approved", by="secret-person")
    start = trail.backend.height()
    trail.flush()
    assert anchored_counts(trail) == [2]
    for secret in ("10.0.0.9", "02:00:00", "secret-", "north", "block.approved"):
        assert secret not in "".join(chain(trail)[start:])


def test_a_write_whose_answer_was_lost_is_not_made_twice(trail):
    raise_incidents(trail.database, "a", "b")
    publish(trail.database, outbox.MODEL_PROMOTED, slot=trail.name, model=MODEL)
    submit = trail.backend.submit
    for lost in ("PromoteModel", "AnchorBatch"):

        def lose_answer(function, arguments, lost=lost):
            result = submit(function, arguments)
            if function == lost:
                raise UnavailableError("no answer")
            return result

        with patch.object(trail.backend, "submit", lose_answer), pytest.raises(UnavailableError):
            trail.flush()
    assert verify(trail).waiting == 3
    Trail(trail.database, trail.backend, trail.name).flush()
    assert (anchored_counts(trail), promotions(trail, trail.name), verify(trail).waiting) == ([3], [MODEL], 0)
    assert check_proof(prove_incident(trail, "north", "a")).incident["id"] == "a"


def test_replicas_that_race_record_each_event_once(trail):
    def replica(number):
        own = Trail(trail.database, trail.backend, trail.name)
        for step in range(4):
            raise_incidents(trail.database, f"{number}-{step}")
            own.flush()

    with ThreadPoolExecutor() as pool:
        list(pool.map(replica, range(3)))
    trail.flush()
    assert sum(anchored_counts(trail)) == verify(trail).records == 12


def test_while_the_ledger_is_away_the_outbox_drains_into_full_batches(trail, monkeypatch):
    monkeypatch.setattr(trails, "MAX_RECORDS", 5)
    for number in range(13):
        raise_incidents(trail.database, str(number))
        trail.seal()
    with trail.database.read() as connection:
        assert (outbox.backlogs(connection), trails.waiting(connection)) == ({"ledger": 2}, 13)
    trail.flush()
    assert anchored_counts(trail) == [1, 5, 5, 2]


def test_promotions_keep_their_order_and_a_malformed_one_holds_nothing_up(trail):
    for model in (MODEL, NEXT_MODEL, "not a hash", MODEL):
        publish(trail.database, outbox.MODEL_PROMOTED, slot=trail.name, model=model)
    trail.flush()
    assert (promotions(trail, trail.name), anchored_counts(trail)) == ([MODEL, NEXT_MODEL, MODEL], [4])


def test_after_a_restore_from_backup_a_new_trail_name_verifies_and_the_old_one_still_shows_the_loss(trail):
    for id in ("in-the-backup", "lost"):
        raise_incidents(trail.database, id)
        trail.flush()
    with trail.database.write() as connection:
        for lost in ("incidents WHERE id = 'lost'", "revisions WHERE incident = 'lost'"):
            connection.exec_driver_sql(f"DELETE FROM {lost}")
        for lost in ("ledger_records WHERE position = 2", "ledger_batches WHERE first = 2"):
            connection.exec_driver_sql(f"DELETE FROM {lost}")
    renamed = Trail(trail.database, trail.backend, f"{trail.name}-restored")
    renamed.adopt()
    renamed.flush()
    assert verify(renamed).records == 1
    with pytest.raises(TamperingError, match="were changed or removed"):
        verify(trail)


def test_moving_from_the_embedded_ledger_to_fabric_takes_the_history_along(network, database, tmp_path):
    from wardwatch.ledger.fabric.backend import FabricBackend

    raise_incidents(database, "old")
    Trail(database, EmbeddedBackend(database, tmp_path / "key.pem", "local"), "main").flush()
    moved = Trail(database, FabricBackend(network.settings("Org2")), tmp_path.name)
    with pytest.raises(PreconditionError, match="these settings name another"):
        verify(moved)
    moved.adopt()
    moved.flush()
    assert verify(moved).records == 1
    assert check_proof(prove_incident(moved, "north", "old"), moved.backend.open()).organisation == "Org2"
