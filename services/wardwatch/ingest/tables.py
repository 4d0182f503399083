"""Streams, their checkpoints, and which stream wrote which incident."""

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Table, Text

from wardwatch.runtime.tables import Moment, metadata

streams = Table(
    "streams",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site", Text, nullable=False),
    Column("sensor", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("epoch", Text, nullable=False),
    Column("fence", BigInteger, nullable=False),  # counts the holders of the lease; only the latest may write
    Column("stored", BigInteger, nullable=False),
    Column("checkpoint", BigInteger, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("heard_at", Moment, nullable=False),
    Index("streams_by_sensor", "site", "sensor"),
)

# Apart from `streams`, whose rows change with every batch.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

# A sample of the behaviour rows that raised each incident.
incident_rows = Table(
    "incident_rows",
    metadata,
    Column("site", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("schema", Text, nullable=False),
    Column("rows", LargeBinary, nullable=False),
)

# One stream's view of an attack. Overlapping views of one subject share an incident.
views = Table(
    "views",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("case", Text, primary_key=True),
    Column("site", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("incident", Text, nullable=False),
    Column("step", BigInteger, nullable=False),  # batches into the stream, so that a replay never winds a case back
    Column("weight", BigInteger, nullable=False),
    Column("first_seen", Moment, nullable=False),
    Column("last_seen", Moment, nullable=False),
    Index("views_by_subject", "site", "subject", "last_seen"),
    Index("views_by_incident", "site", "incident"),
)
