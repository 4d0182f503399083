"""The device inventory's table."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from wardwatch.runtime.tables import Moment, metadata

devices = Table(
    "devices",
    metadata,
    Column("site", Text, primary_key=True),
    Column("address", LargeBinary, primary_key=True),  # 16 bytes, with IPv4 mapped, so that it sorts as numbers do
    Column("mac", BigInteger),
    Column("protocols", BigInteger, nullable=False),  # a bit for each of `sightings.PROTOCOLS`
    Column("first_seen", Moment),
    Column("last_seen", Moment),
    Column("criticality", Text),
    Column("updated_at", Moment, nullable=False),
)
