"""How each output is doing, and which replica sends to it."""

from sqlalchemy import Column, Table, Text

from wardwatch.runtime.tables import Moment, metadata

outputs = Table(
    "outputs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("held_at", Moment, nullable=False),
    Column("problem", Text, nullable=False),
    Column("failing_since", Moment),
    Column("delivered_at", Moment),
)
