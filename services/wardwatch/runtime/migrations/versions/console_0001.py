"""Analysts' work on incidents, what finds and counts them, silent sensors, and more of what is known of devices."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "console_0001"
down_revision = None
branch_labels = ("console",)
depends_on = "runtime_0002"


def upgrade() -> None:
    op.add_column("incidents", sa.Column("state", sa.Text, nullable=False, server_default="new"))
    for name in ("assignee", "words"):
        op.add_column("incidents", sa.Column(name, sa.Text))
    op.create_index(
        "incidents_by_state", "incidents", ["site", "state", "severity", "first_seen", "id", "category", "assignee"]
    )
    unindexed = sa.text("words IS NULL")
    op.create_index("incidents_unindexed", "incidents", ["site"], sqlite_where=unindexed, postgresql_where=unindexed)
    create("incident_parties", {"site": sa.Text, "party": sa.Text, "first_seen": MOMENT, "id": sa.Text}, {})
    create(
        "incident_counts",
        {"site": sa.Text, "day": sa.Date, "category": sa.Text, "severity": sa.Integer, "state": sa.Text},
        {"incidents": sa.BigInteger},
    )

    create("silences", {"site": sa.Text, "sensor": sa.Text}, {"heard_at": MOMENT, "retired": sa.Boolean})

    added = {"name": sa.Text, "location": sa.Text, "waived_mac": sa.BigInteger, "changed_by": sa.Text}
    for name, kind in added.items():
        op.add_column("devices", sa.Column(name, kind))
    address = sa.LargeBinary
    create(
        "device_links",
        {"site": sa.Text, "server": address, "protocol": sa.Integer, "port": sa.Integer, "client": address},
        {"first_seen": MOMENT, "last_seen": MOMENT, "updated_at": MOMENT},
    )
    op.create_index("device_links_by_client", "device_links", ["site", "client"])
    create("drift", {"site": sa.Text, "model": sa.Text, "day": sa.Date}, {"rows": sa.BigInteger, "outside": sa.JSON})
