"""Reading the database as it was at one moment, while the services go on writing."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from wardwatch.runtime.database import Database


@contextmanager
def snapshot(database: Database) -> Iterator[sa.Connection]:
    with database.read() as connection:
        if connection.dialect.name == "postgresql":  # SQLite's transactions are snapshots already.
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection
