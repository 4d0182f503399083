"""Ends blocks whose time is up, or whose grounds have gone."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from wardwatch.blocking.register import ACTIVE, EXPIRED, LIFTED, PROPOSED, Register
from wardwatch.blocking.tables import blocks, gateways
from wardwatch.runtime.database import Database
from wardwatch.runtime.tables import incidents, now

PROPOSAL_LIFE = timedelta(days=1)
GATEWAY_LIFE = timedelta(days=7)  # of silence, after which a gateway is no longer listed
_SKEW = timedelta(minutes=5)  # between replicas' clocks; a block that began further in the future than this ends

Protected = Callable[[str, Sequence[str]], Collection[str]]  # which of a site's addresses are


def _end(database: Database, rows: Sequence[Any], state: str, note: Callable[[Any], str]) -> None:
    for site, own in groupby(sorted(rows, key=lambda row: row.site), lambda row: row.site):
        with database.write() as connection:
            register = Register(connection, site)
            for row in own:
                if register.get(row.id).state == row.state:  # Another replica may have been first.
                    register.end(row, state, note(row))


def expire(database: Database) -> None:
    moment, is_active = now(), blocks.c.state == ACTIVE
    lapsed = (blocks.c.state == PROPOSED) & (blocks.c.proposed_at < moment - PROPOSAL_LIFE)
    over = is_active & ((blocks.c.expires_at <= moment) | (blocks.c.started_at > moment + _SKEW))
    with database.read() as connection:
        rows = connection.execute(blocks.select().where(lapsed | over)).all()

    def note(row: Any) -> str:
        if row.state == PROPOSED:
            return "nobody approved it within a day"
        return "the services' clock has stepped back" if row.started_at > moment else ""

    _end(database, rows, EXPIRED, note)


def review(database: Database, protected: Protected) -> None:
    """What no person approved ends when its address becomes a protected device's, or its incident proves false."""
    unapproved = blocks.select().filter_by(state=ACTIVE, approved_by=None)
    is_false = sa.exists().where(
        incidents.c.site == blocks.c.site, incidents.c.id == blocks.c.incident, incidents.c.state == "false_positive"
    )
    with database.read() as connection:
        rows = connection.execute(unapproved.order_by(blocks.c.site)).all()
        mistaken = connection.execute(unapproved.where(is_false)).all()
    _end(database, mistaken, LIFTED, lambda _: "its incident was closed as false")
    for site, group in groupby(rows, lambda row: row.site):
        own = list(group)
        spared = protected(site, [row.source for row in own])
        _end(database, [row for row in own if row.source in spared], LIFTED, lambda _: "the source is now protected")


def forget(connection: sa.Connection, before: datetime) -> None:
    connection.execute(blocks.delete().where(blocks.c.ended_at < before))
    connection.execute(gateways.delete().where(gateways.c.heard_at < now() - GATEWAY_LIFE))
