"""The console's logins, sessions, API tokens, guess counters and uploads, and indexes for its ledger page."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "console_0002"
down_revision = "console_0001"
depends_on = "ledger_0001"


def upgrade() -> None:
    create(
        "console_users",
        {"name": sa.Text},
        {"grants": sa.JSON, "disabled": sa.Boolean, "created_at": MOMENT},
        **dict.fromkeys(("subject", "password", "password_kind"), sa.Text),
        **dict.fromkeys(("password_at", "signed_in_at"), MOMENT),
    )
    op.create_index("console_users_by_subject", "console_users", ["subject"], unique=True)
    create("console_sessions", {"digest": sa.Text}, {"user": sa.Text, "created_at": MOMENT, "used_at": MOMENT})
    op.create_index("console_sessions_by_user", "console_sessions", ["user"])
    create(
        "console_tokens",
        {"digest": sa.Text},
        dict.fromkeys(("id", "user", "label", "site", "role"), sa.Text) | {"created_at": MOMENT, "expires_at": MOMENT},
        used_at=MOMENT,
    )
    op.create_index("console_tokens_by_user", "console_tokens", ["user"])
    create("console_guesses", {"key": sa.Text}, {"failures": sa.Integer, "until": MOMENT})
    create(
        "console_uploads",
        {"site": sa.Text, "id": sa.Text},
        dict.fromkeys(("name", "by", "state"), sa.Text)
        | {"size": sa.BigInteger, "created_at": MOMENT, "heard_at": MOMENT, "result": sa.JSON},
    )
    changes, latest = sa.text("incident IS NULL"), ("ledger_records", ["site", "position"])
    op.create_index("ledger_records_by_site", *latest)
    op.create_index("ledger_records_of_changes", *latest, sqlite_where=changes, postgresql_where=changes)
