"""The device inventory's tables, and the samples that show drift."""

from sqlalchemy import JSON, BigInteger, Column, Date, Index, Integer, LargeBinary, Table, Text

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
    Column("name", Text),
    Column("location", Text),
    Column("waived_mac", BigInteger),  # the MAC, or UNKNOWN, that it had when someone said that it needs no protection
    Column("changed_by", Text),
)

links = Table(
    "device_links",
    metadata,
    Column("site", Text, primary_key=True),
    Column("server", LargeBinary, primary_key=True),
    Column("protocol", Integer, primary_key=True),
    Column("port", Integer, primary_key=True),
    Column("client", LargeBinary, primary_key=True),
    Column("first_seen", Moment, nullable=False),
    Column("last_seen", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("device_links_by_client", "site", "client"),
)

drift = Table(
    "drift",
    metadata,
    Column("site", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("rows", BigInteger, nullable=False),
    Column("outside", JSON, nullable=False),  # a count for each feature
)
