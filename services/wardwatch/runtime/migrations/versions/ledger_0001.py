"""The embedded ledger, and the audit trail's records and batches."""

import sqlalchemy as sa
from alembic import op

revision = "ledger_0001"
down_revision = None
branch_labels = ("ledger",)


def upgrade() -> None:
    def numbered(name: str) -> sa.Column[int]:
        return sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False)

    def texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
        return [sa.Column(name, sa.Text, nullable=nullable) for name in names]

    in_byte_order = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table("ledger_entries", numbered("number"), *texts("body"))
    op.create_table("ledger_state", sa.Column("key", in_byte_order, primary_key=True), *texts("value"))
    op.create_table(
        "ledger_batches",
        numbered("first"),
        sa.Column("count", sa.Integer, nullable=False),
        *texts("root"),
        *texts("destination", "transaction", nullable=True),
    )
    op.create_index("ledger_batches_by_destination", "ledger_batches", ["destination", "first"])
    op.create_table(
        "ledger_records",
        numbered("position"),
        *texts("site", "topic"),
        *texts("incident", nullable=True),
        sa.Column("revision", sa.Integer),
        *texts("body"),
    )
    op.create_index("ledger_records_by_incident", "ledger_records", ["site", "incident", "revision"])
