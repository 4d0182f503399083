"""The embedded ledger, and the records behind the Merkle roots on either back end."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, text

from wardwatch.runtime.tables import metadata

entries = Table(
    "ledger_entries",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
)

state = Table(
    "ledger_state",
    metadata,
    # Ranges of keys must follow byte order, as on Fabric.
    Column("key", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    Column("value", Text, nullable=False),
)

# A batch is `count` records from position `first` on.
batches = Table(
    "ledger_batches",
    metadata,
    Column("first", BigInteger, primary_key=True, autoincrement=False),
    Column("count", Integer, nullable=False),
    Column("root", Text, nullable=False),
    Column("destination", Text),  # Where, and by which transaction, the root was anchored; null until it is.
    Column("transaction", Text),
    Index("ledger_batches_by_destination", "destination", "first"),
)

_CHANGES = text("incident IS NULL")

# `body` is the leaf. The other columns repeat parts of it for look-ups.
records = Table(
    "ledger_records",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("site", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("incident", Text),
    Column("revision", Integer),
    Column("body", Text, nullable=False),
    Index("ledger_records_by_incident", "site", "incident", "revision"),
    Index("ledger_records_by_site", "site", "position"),
    Index("ledger_records_of_changes", "site", "position", sqlite_where=_CHANGES, postgresql_where=_CHANGES),
)
