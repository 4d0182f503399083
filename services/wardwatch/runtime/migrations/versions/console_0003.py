"""Indexes with which a rare category or assignee is found without reading the rest."""

from alembic import op

revision = "console_0003"
down_revision = "console_0002"


def upgrade() -> None:
    for name, other in (("category", "assignee"), ("assignee", "category")):
        op.create_index(
            f"incidents_by_{name}", "incidents", ["site", name, "state", "severity", "first_seen", "id", other]
        )
