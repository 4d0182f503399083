"""Streams with their checkpoints and views, and the device inventory."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "runtime_0002"
down_revision = "runtime_0001"


def upgrade() -> None:
    create(
        "streams",
        {"id": sa.Text},
        dict.fromkeys(("site", "sensor", "name", "epoch"), sa.Text)
        | dict.fromkeys(("fence", "stored", "checkpoint"), sa.BigInteger)
        | {"finished": sa.Boolean, "heard_at": MOMENT},
    )
    op.create_index("streams_by_sensor", "streams", ["site", "sensor"])
    create("checkpoints", {"stream": sa.Text}, {"state": sa.LargeBinary})
    create(
        "views",
        {"stream": sa.Text, "case": sa.Text},
        dict.fromkeys(("site", "subject", "incident"), sa.Text)
        | {"step": sa.BigInteger, "weight": sa.BigInteger, "first_seen": MOMENT, "last_seen": MOMENT},
    )
    op.create_index("views_by_subject", "views", ["site", "subject", "last_seen"])
    op.create_index("views_by_incident", "views", ["site", "incident"])
    create(
        "devices",
        {"site": sa.Text, "address": sa.LargeBinary},
        {"protocols": sa.BigInteger, "updated_at": MOMENT},
        mac=sa.BigInteger,
        first_seen=MOMENT,
        last_seen=MOMENT,
        criticality=sa.Text,
    )
