"""The outbox, incidents and their revisions, members and bundles."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "runtime_0001"
down_revision = None
branch_labels = ("runtime",)


def upgrade() -> None:
    text, big, whole, binary = sa.Text, sa.BigInteger, sa.Integer, sa.LargeBinary
    create("outbox_head", {}, {"position": big})
    op.execute("INSERT INTO outbox_head VALUES (0)")
    create("outbox", {"position": big}, {"topic": text, "site": text, "payload": sa.JSON, "created_at": MOMENT})
    create("outbox_consumers", {"name": text}, {"position": big})
    create(
        "incidents",
        {"site": text, "id": text},
        {"revision": whole, "position": big, "category": text, "severity": whole}
        | dict.fromkeys(("first_seen", "last_seen", "updated_at"), MOMENT),
    )
    op.create_index("incidents_by_time", "incidents", ["site", "first_seen", "id"])
    op.create_index("incidents_by_position", "incidents", ["site", "position"])
    op.create_index("incidents_by_age", "incidents", ["updated_at"])
    create(
        "revisions",
        {"site": text, "incident": text, "number": whole},
        {"author": text, "created_at": MOMENT, "digest": text},
        salt=binary,
        body=text,
        erased_at=MOMENT,
    )
    create(
        "members",
        {"id": text},
        {"site": text, "role": text, "name": text, "expires_at": MOMENT},
        key_digest=text,
        revoked_at=MOMENT,
    )
    op.create_index("members_by_name", "members", ["site", "name"])
    create(
        "bundles",
        {"site": text, "digest": text},
        {"slot": text, "method": text, "pushed_by": text, "pushed_at": MOMENT, "content": binary},
    )
    create("promotions", {"site": text, "slot": text, "position": big}, {"digest": text})
