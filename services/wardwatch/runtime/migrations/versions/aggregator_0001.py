"""Federations, their sites, rounds and updates."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "aggregator_0001"
down_revision = None
branch_labels = ("aggregator",)


def upgrade() -> None:
    text, number, blob = sa.Text, sa.Integer, sa.LargeBinary
    create(
        "federations",
        {"name": text},
        {"owner": text, "terms": text, "state": text, "round": number, "trained": number, "model": text}
        | {"problem": text, "stopping": sa.Boolean, "created_at": MOMENT},
    )
    create("federation_models", {"federation": text}, {"model": blob, "memory": blob, "public": blob})
    create("federation_sites", {"federation": text, "site": text}, {"joined": sa.Boolean})
    op.create_index("federation_sites_by_site", "federation_sites", ["site"])
    create(
        "federation_rounds",
        {"federation": text, "number": number},
        {"purpose": text, "stage": text, "start": text, "update_limit": number, "opened_at": MOMENT},
        closed_at=MOMENT,
        received=number,
        aggregated=number,
        left_out=sa.JSON,
        model=text,
        loss=sa.Float,
    )
    create(
        "federation_updates",
        {"federation": text, "round": number, "site": text},
        {"digest": text, "samples": sa.BigInteger, "signature": text, "received_at": MOMENT},
        content=blob,
    )
