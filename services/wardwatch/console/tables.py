"""Logins, what proves them, and uploads."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text

from wardwatch.runtime.tables import Moment, metadata

# Never deleted, so that a name on the ledger means one person for good.
users = Table(
    "console_users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("grants", JSON, nullable=False),  # a role by site
    Column("disabled", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("subject", Text),  # of single sign-on: the hash of the issuer and its name for the person
    Column("password", Text),  # Argon2id, with its parameters
    Column("password_kind", Text),  # first, one_time or chosen
    Column("password_at", Moment),
    Column("signed_in_at", Moment),
    Index("console_users_by_subject", "subject", unique=True),
)

sessions = Table(
    "console_sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("user", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("used_at", Moment, nullable=False),
    Index("console_sessions_by_user", "user"),
)

tokens = Table(
    "console_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("used_at", Moment),
    Index("console_tokens_by_user", "user"),
)

guesses = Table(
    "console_guesses",
    metadata,
    Column("key", Text, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("until", Moment, nullable=False),
)

uploads = Table(
    "console_uploads",
    metadata,
    Column("site", Text, primary_key=True),
    Column("id", Text, primary_key=True),  # the start of the file's SHA-256
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("by", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("heard_at", Moment, nullable=False),  # from the replica that scans it
    Column("state", Text, nullable=False),  # scanning, done or failed
    Column("result", JSON, nullable=False),
)
