"""Blocks, each site's policy for them, and the gateways that apply them."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from wardwatch.runtime.tables import Moment, metadata

block_policies = Table(
    "block_policies",
    metadata,
    Column("site", Text, primary_key=True),
    Column("policy", JSON, nullable=False),  # the fields of `Policy` that have been set
    Column("version", BigInteger, nullable=False),  # the outbox position of the last change to what is in force
)

blocks = Table(
    "blocks",
    metadata,
    Column("site", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("scope", Text, nullable=False),  # as JSON, exactly as it was hashed
    Column("salt", LargeBinary, nullable=False),
    Column("incident", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("protected", Boolean, nullable=False),
    Column("proven", Boolean, nullable=False),
    Column("seconds", Integer, nullable=False),
    Column("position", BigInteger, nullable=False),  # in the outbox, of the proposal
    Column("proposed_at", Moment, nullable=False),
    Column("version", BigInteger),  # the site's, from which gateways have it
    *(Column(name, Text) for name in ("proposed_by", "approved_by", "ended_by")),
    *(Column(name, Moment) for name in ("started_at", "expires_at", "ended_at")),
    Index("blocks_by_state", "state", "site"),
    Index("blocks_by_position", "site", "position"),
    Index("blocks_by_source", "site", "source", "state"),
    Index("blocks_by_incident", "site", "incident"),
)

gateways = Table(
    "gateways",
    metadata,
    Column("site", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),  # the last that it applied
    Column("problem", Text, nullable=False),
    Column("heard_at", Moment, nullable=False),
)
