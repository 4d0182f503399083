"""What retention remembers of the clock."""

from wardwatch.runtime.migrations.shorthand import MOMENT, create

revision = "response_0002"
down_revision = "response_0001"


def upgrade() -> None:
    create("retention_clock", {}, {"trusted": MOMENT}, doubted_since=MOMENT)
