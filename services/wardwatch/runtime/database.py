"""Transactions on SQLite or PostgreSQL, and the schema's migrations."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from wardwatch.runtime.errors import UnavailableError
from wardwatch.runtime.files import private_folder
from wardwatch_models.errors import InputError

MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x77617264  # PostgreSQL advisory lock
_WAIT_SECONDS = 30
_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_TOLD = {
    **dict.fromkeys(("disk is full", "No space left"), "its disk is full"),
    "disk I/O error": "its disk is full or failing",
    **dict.fromkeys(("malformed", "not a database"), "its file is damaged; restore a backup"),
}
log = logging.getLogger(__name__)


def insert(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing` on either database."""
    return (postgresql if connection.dialect.name == "postgresql" else sqlite).insert(table)


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    path = Path(url.database or "")
    private_folder(path.parent)
    if not path.exists():  # Closing a descriptor would drop the locks that this process holds on the file.
        path.touch(mode=0o600)
    options = {"timeout": _WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, hide_parameters=True, pool_size=8, max_overflow=24, connect_args=options)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # Of two processes that turn a new file to WAL together, SQLite refuses one at once, whatever the timeout.
        with FileLock(f"{path}.lock", mode=0o600):
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=FAST"):
                connection.execute(f"PRAGMA {pragma}")

    return engine


def _is_local(url: sa.URL) -> bool:
    hosts = [*url.normalized_query.get("host", ()), *url.normalized_query.get("hostaddr", ())]
    named = hosts or [url.host or os.environ.get("PGHOST", "localhost")]
    return all(host in ("localhost", "127.0.0.1", "::1") or host.startswith("/") for host in named)


def _postgres_engine(url: sa.URL) -> sa.Engine:
    # A replica that vanishes in mid-transaction must not keep its locks, nor a server that vanishes its callers.
    defaults = {
        "connect_timeout": "5",
        "tcp_user_timeout": "20000",
        "keepalives_idle": "10",
        "options": f"-c idle_in_transaction_session_timeout={_WAIT_SECONDS * 2}s",
    }
    if not (_is_local(url) or "PGSSLMODE" in os.environ):  # libpq's own default checks no certificate.
        defaults["sslmode"] = "verify-full"
    url = url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
    return sa.create_engine(url, hide_parameters=True, pool_size=4, max_overflow=8, pool_pre_ping=True)


class Database:
    """While the database cannot be reached, transactions raise UnavailableError."""

    def __init__(self, url: str) -> None:
        try:
            parsed = sa.make_url(url)
            make = {"sqlite": _sqlite_engine, "postgresql": _postgres_engine, "postgres": _postgres_engine}[
                parsed.get_backend_name()
            ]
        except (sa.exc.ArgumentError, KeyError, ValueError):
            raise InputError("WARDWATCH_DATABASE_URL must begin with sqlite:/// or postgresql://") from None
        self.engine = make(parsed)
        self._embedded = self.engine.dialect.name == "sqlite"
        # SQLite has one writer, and makes the others poll; a lock hands over at once.
        self._writer: AbstractContextManager[Any] = threading.RLock() if self._embedded else nullcontext()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                if self._embedded:
                    connection.exec_driver_sql(begin)
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            if type(error) is not sa.exc.DatabaseError and not isinstance(error, _OUTAGES):
                raise
            cause = str(getattr(error, "orig", "all connections are busy")).partition("\n")[0]
            log.warning("the database is unavailable", extra={"cause": cause})
            # The cause itself may name hosts and users, which are no caller's business.
            told = next((f": {meaning}" for sign, meaning in _TOLD.items() if sign in cause), "")
            raise UnavailableError(f"the database is unavailable{told}") from error

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Durable once the block ends. PostgreSQL runs writers side by side, so lock what you read and then change."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def migrate(self) -> None:
        """Safe when replicas start together. A database that a later release has migrated is left as it is."""
        from alembic import command
        from alembic.config import Config
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.write() as connection:
            if not self._embedded:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if newer := set(MigrationContext.configure(connection).get_current_heads()) - known:
                log.warning("the database is from a later release", extra={"revisions": sorted(newer)})
                return
            config.attributes["connection"] = connection
            command.upgrade(config, "heads")

    def close(self) -> None:
        self.engine.dispose()
