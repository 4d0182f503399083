"""What is particular to the embedded ledger: its key, its stored state and its replicas."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tests.ledger.gateways import site_key
from tests.ledger.incidents import raise_incidents
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.trail import Trail
from wardwatch.ledger.verification import verify
from wardwatch.runtime.errors import PreconditionError

WIPE = ["DELETE FROM ledger_entries", "DELETE FROM ledger_state"]


def reopened(database, key):
    return Trail(database, EmbeddedBackend(database, key, "local"), "main")


def register(backend, site):
    sites = [{"site": site, "public_key": site_key(site).public_key.hex()}]
    backend.submit("RegisterSites", {"organisation": "local", "sites": sites})


def execute(database, *statements):
    with database.write() as connection:
        for statement in statements:
            connection.execute(sa.text(statement))


@pytest.fixture
def embedded(database, tmp_path):
    """Entries 1 and 2 register sites, and entry 3 anchors an incident."""
    trail = reopened(database, tmp_path / "key.pem")
    register(trail.backend, "north")
    register(trail.backend, "south")
    raise_incidents(database, "a")
    trail.flush()
    return trail


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (["UPDATE ledger_entries SET body = replace(body, 'south', 'north')"], "entry 2: its content"),
        (["UPDATE ledger_entries SET body = 'x' WHERE number = 1"], "entry 1: it is malformed"),
        (["DELETE FROM ledger_entries WHERE number = 1"], "entry 1: it is missing"),
        (["DELETE FROM ledger_entries WHERE number = 3"], "entry 3 and any after it were removed"),
        (
            ["DELETE FROM ledger_entries WHERE number = 3", "DELETE FROM ledger_state WHERE key LIKE '%anchor%'"],
            "record 1: the entry that anchored it",
        ),
        (["UPDATE ledger_state SET value = '{}' WHERE key LIKE '%north'"], "stored value of 'v1/site/local/north'"),
        (WIPE, "entry 0: it is missing"),
    ],
)
def test_changes_to_the_ledgers_own_tables_are_found(embedded, statements, problem):
    execute(embedded.database, *statements)
    with pytest.raises(TamperingError, match=problem):
        verify(embedded)


def test_a_whole_ledger_forged_with_another_key_is_found_and_not_written_to(embedded, tmp_path):
    execute(embedded.database, *WIPE, "UPDATE ledger_batches SET destination = NULL")
    reopened(embedded.database, tmp_path / "forger.pem").flush()
    owner = reopened(embedded.database, tmp_path / "key.pem")
    with pytest.raises(TamperingError, match="entry 0: it was not made with the key"):
        verify(owner)
    with pytest.raises(PreconditionError, match="not started with the key"):
        register(owner.backend, "east")


def test_only_a_checkpoint_shows_a_rewrite_by_the_keys_holder(embedded):
    checkpoint = verify(embedded).head
    execute(embedded.database, "DELETE FROM ledger_entries WHERE number > 0", WIPE[1])
    execute(embedded.database, "UPDATE ledger_batches SET destination = NULL")
    embedded.flush()
    verify(embedded)
    with pytest.raises(TamperingError, match="entry 2: it is missing"):
        verify(embedded, checkpoint)
    for site in ("east", "west"):
        register(embedded.backend, site)
    with pytest.raises(TamperingError, match="entry 3: it differs from the checkpoint"):
        verify(embedded, checkpoint)


def test_the_key_is_private_and_a_lost_one_is_never_silently_replaced(embedded, tmp_path):
    key = tmp_path / "key.pem"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    key.unlink()
    with pytest.raises(PreconditionError, match="is missing"):
        reopened(embedded.database, key).backend.open()
    assert not key.exists()
    key.write_text("not a key")
    with pytest.raises(PreconditionError, match="Ed25519"):
        reopened(embedded.database, key).backend.open()


def test_replicas_that_start_and_write_together_keep_one_chain(database, tmp_path):
    def replica(number):
        backend = reopened(database, tmp_path / "key.pem").backend
        for step in range(8):
            register(backend, f"{number}-{step}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(replica, range(4)))
    assert verify(reopened(database, tmp_path / "key.pem")).head.entry == 32
