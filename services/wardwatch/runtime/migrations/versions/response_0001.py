"""The allowlist, blocks, outputs, and the rows that verdicts teach."""

import sqlalchemy as sa
from alembic import op

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "response_0001"
down_revision = None
branch_labels = ("response",)


def _texts(*names: str) -> dict[str, type[sa.Text]]:
    return dict.fromkeys(names, sa.Text)


def upgrade() -> None:
    sealed = {"salt": sa.LargeBinary, "position": sa.BigInteger}
    create(
        "allowances",
        _texts("site", "id"),
        _texts("body", "added_by") | sealed | {"added_at": MOMENT},
        removed_at=MOMENT,
    )
    op.create_index("allowances_by_position", "allowances", ["site", "position"])
    create("suppressions", _texts("site", "allowance", "case"), {"packets": sa.BigInteger, "noted_at": MOMENT})
    create("incident_rows", _texts("site", "incident"), {"schema": sa.Text, "rows": sa.LargeBinary})

    create("block_policies", _texts("site"), {"policy": sa.JSON, "version": sa.BigInteger})
    create(
        "blocks",
        _texts("site", "id"),
        _texts("state", "source", "scope", "incident", "reason", "note")
        | sealed
        | {"protected": sa.Boolean, "proven": sa.Boolean, "seconds": sa.Integer, "proposed_at": MOMENT},
        version=sa.BigInteger,
        **_texts("proposed_by", "approved_by", "ended_by"),
        **dict.fromkeys(("started_at", "expires_at", "ended_at"), MOMENT),
    )
    op.create_index("blocks_by_state", "blocks", ["state", "site"])
    op.create_index("blocks_by_position", "blocks", ["site", "position"])
    op.create_index("blocks_by_source", "blocks", ["site", "source", "state"])
    op.create_index("blocks_by_incident", "blocks", ["site", "incident"])
    create("gateways", _texts("site", "name"), {"version": sa.BigInteger, "problem": sa.Text, "heard_at": MOMENT})

    times = dict.fromkeys(("failing_since", "delivered_at"), MOMENT)
    create("outputs", _texts("name"), _texts("holder", "problem") | {"held_at": MOMENT}, **times)
