import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.resources import files

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.tables import metadata
from wardwatch_models.errors import InputError


def test_migrations_build_exactly_the_declared_tables(database):
    for path in files("wardwatch").glob("*/tables.py"):
        import_module(f"wardwatch.{path.parent.name}.tables")
    import_module("wardwatch.runtime.retention")
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_may_migrate_at_once(database_url):
    program = "import sys; from wardwatch.runtime.database import Database; Database(sys.argv[1]).migrate()"
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(subprocess.run, [[sys.executable, "-c", program, database_url]] * 3))
    assert [run.returncode for run in runs] == [0, 0, 0]
    with Database(database_url).read() as connection:
        assert outbox.head(connection) == 0


def test_a_database_from_a_later_release_still_opens(database):
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = version_num || '_next'"))
    database.migrate()
    with database.write() as connection:
        assert outbox.publish(connection, "topic", "north", {}) == 1


@pytest.mark.parametrize("url", ["mysql://me:secret@db/x", "secret"])
def test_an_unusable_address_is_refused_without_quoting_it(url):
    with pytest.raises(InputError, match="must begin with") as refusal:
        Database(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("place", "mode"),
    [
        ("db.example/x", "verify-full"),
        ("/x?host=db.example", "verify-full"),
        ("db.example/x?sslmode=disable", "disable"),
        ("127.0.0.1/x", None),
        ("/x?host=/run/postgresql", None),
    ],
)
def test_a_database_on_another_machine_is_verified_unless_the_address_says_otherwise(place, mode, monkeypatch):
    monkeypatch.delenv("PGSSLMODE", raising=False)
    assert Database(f"postgresql://me@{place}").engine.url.query.get("sslmode") == mode
