"""The tables that several services use. A service's own tables join `metadata` from its own `tables` module."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

metadata = sa.MetaData()


class Moment(sa.TypeDecorator[datetime]):
    """A time that comes back in UTC from either database."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def now() -> datetime:
    return datetime.now(UTC)


outbox_head = Table("outbox_head", metadata, Column("position", BigInteger, nullable=False))

outbox = Table(
    "outbox",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("topic", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("payload", sa.JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
)

outbox_consumers = Table(
    "outbox_consumers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)

_UNINDEXED = sa.text("words IS NULL")

# What lists filter and sort by. An incident's content is in its latest revision.
incidents = Table(
    "incidents",
    metadata,
    Column("site", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("category", Text, nullable=False),
    Column("severity", Integer, nullable=False),  # Severity.rank
    Column("first_seen", Moment, nullable=False),
    Column("last_seen", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("state", Text, nullable=False, server_default="new"),  # the verdict if there is one, else the status
    Column("assignee", Text),
    Column("words", Text),  # what a search looks through; null until `incident_index` has seen the row
    Index("incidents_by_state", "site", "state", "severity", "first_seen", "id", "category", "assignee"),
    Index("incidents_by_category", "site", "category", "state", "severity", "first_seen", "id", "assignee"),
    Index("incidents_by_assignee", "site", "assignee", "state", "severity", "first_seen", "id", "category"),
    Index("incidents_unindexed", "site", sqlite_where=_UNINDEXED, postgresql_where=_UNINDEXED),
    Index("incidents_by_time", "site", "first_seen", "id"),
    Index("incidents_by_position", "site", "position"),
    Index("incidents_by_age", "updated_at"),
)

# The addresses and MACs that each incident lists.
incident_parties = Table(
    "incident_parties",
    metadata,
    Column("site", Text, primary_key=True),
    Column("party", Text, primary_key=True),
    Column("first_seen", Moment, primary_key=True),
    Column("id", Text, primary_key=True),
)

incident_counts = Table(
    "incident_counts",
    metadata,
    Column("site", Text, primary_key=True),
    Column("day", sa.Date, primary_key=True),  # of `first_seen`, in UTC
    Column("category", Text, primary_key=True),
    Column("severity", Integer, primary_key=True),
    Column("state", Text, primary_key=True),
    Column("incidents", BigInteger, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("site", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("author", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("digest", Text, nullable=False),
    Column("salt", LargeBinary),
    Column("body", Text),
    Column("erased_at", Moment),
)

# Sensors that have fallen silent.
silences = Table(
    "silences",
    metadata,
    Column("site", Text, primary_key=True),
    Column("sensor", Text, primary_key=True),
    Column("heard_at", Moment, nullable=False),
    Column("retired", sa.Boolean, nullable=False),  # Someone has said that it is not coming back.
)

members = Table(
    "members",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("key_digest", Text),  # null until the token is used
    Column("expires_at", Moment, nullable=False),
    Column("revoked_at", Moment),
    Index("members_by_name", "site", "name"),
)

bundles = Table(
    "bundles",
    metadata,
    Column("site", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("slot", Text, nullable=False),
    Column("method", Text, nullable=False),
    Column("pushed_by", Text, nullable=False),
    Column("pushed_at", Moment, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# A stack per site and slot: the top serves, and a rollback removes it.
promotions = Table(
    "promotions",
    metadata,
    Column("site", Text, primary_key=True),
    Column("slot", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
)
