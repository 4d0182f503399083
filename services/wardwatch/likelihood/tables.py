"""Each site's allowlist, and what it has suppressed."""

from sqlalchemy import BigInteger, Column, Index, LargeBinary, Table, Text

from wardwatch.runtime.tables import Moment, metadata

# A removed entry stays until retention ends, so that the ledger's hash of it can still be checked.
allowances = Table(
    "allowances",
    metadata,
    Column("site", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("body", Text, nullable=False),  # the entry as JSON, exactly as it was hashed
    Column("salt", LargeBinary, nullable=False),
    Column("position", BigInteger, nullable=False),  # in the outbox, of its latest change
    Column("added_by", Text, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("removed_at", Moment),
    Index("allowances_by_position", "site", "position"),
)

# One row for each incident that was not raised, so that a replay counts nothing twice.
suppressions = Table(
    "suppressions",
    metadata,
    Column("site", Text, primary_key=True),
    Column("allowance", Text, primary_key=True),
    Column("case", Text, primary_key=True),
    Column("packets", BigInteger, nullable=False),
    Column("noted_at", Moment, nullable=False),
)
