"""Everything that the aggregator knows. A replica keeps nothing of its own."""

from enum import StrEnum

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from wardwatch.runtime.tables import Moment, metadata


class State(StrEnum):
    AGREEING = "agreeing"
    TRAINING = "training"
    FINISHED = "finished"
    FAILED = "failed"


class Stage(StrEnum):
    """A round passes through each in turn."""

    OPENING = "opening"  # the ledger may not know of it yet
    OPEN = "open"
    SEALED = "sealed"  # it takes no more updates
    DECIDED = "decided"  # its result is stored, and the ledger may not have it yet
    CLOSED = "closed"


RUNNING = State.AGREEING, State.TRAINING

federations = Table(
    "federations",
    metadata,
    Column("name", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("round", Integer, nullable=False),  # the latest
    Column("trained", Integer, nullable=False),
    Column("model", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("stopping", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
)

# The latest model only.
models = Table(
    "federation_models",
    metadata,
    Column("federation", Text, primary_key=True),
    Column("model", LargeBinary, nullable=False),
    Column("memory", LargeBinary, nullable=False),
    Column("public", LargeBinary, nullable=False),
)

sites = Table(
    "federation_sites",
    metadata,
    Column("federation", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("joined", Boolean, nullable=False),
    Index("federation_sites_by_site", "site"),
)

rounds = Table(
    "federation_rounds",
    metadata,
    Column("federation", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("purpose", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("start", Text, nullable=False),  # the hash of the model that it starts from
    Column("update_limit", Integer, nullable=False),  # bytes
    Column("opened_at", Moment, nullable=False),
    Column("closed_at", Moment),
    Column("received", Integer),
    Column("aggregated", Integer),
    Column("left_out", JSON),  # each site with the reason
    Column("model", Text),
    Column("loss", Float),
)

# Deleted when their round closes.
updates = Table(
    "federation_updates",
    metadata,
    Column("federation", Text, primary_key=True),
    Column("round", Integer, primary_key=True, autoincrement=False),
    Column("site", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("samples", BigInteger, nullable=False),
    Column("signature", Text, nullable=False),
    Column("received_at", Moment, nullable=False),
    Column("content", LargeBinary),  # null if it was too large to keep
)
