"""Who talks to whom."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.knowledge.inventory import moment_of, packed, widened
from wardwatch.knowledge.tables import links
from wardwatch.runtime.database import insert
from wardwatch.runtime.tables import now
from wardwatch.traffic.records import Records

DAYS = 30  # without a conversation, after which a link is dropped
MAX_LINKS = 300_000  # of one site; past it, the ones heard longest ago are dropped
LISTED, SERVERS = 100, 50
DROPPED = Counter("wardwatch_links_dropped", "Links between devices that were dropped for lack of room")


def observe(connection: sa.Connection, site: str, seen: Records) -> None:
    """Repeating links, in any order, changes nothing."""
    moment = now()
    rows = [
        {
            "site": site,
            "server": packed(server_hi, server_lo),
            "client": packed(client_hi, client_lo),
            "protocol": protocol,
            "port": port,
            "first_seen": moment_of(first),
            "last_seen": moment_of(last),
            "updated_at": moment,
        }
        # In one order on every replica, so that their row locks cannot deadlock.
        for server_hi, server_lo, client_hi, client_lo, protocol, port, first, last in sorted(
            row[1:] for row in seen.tolist()
        )
    ]
    upsert = insert(connection, links)
    merged = widened(links.c, upsert.excluded)
    connection.execute(upsert.on_conflict_do_update(index_elements=links.primary_key, set_=merged), rows)


def of_device(connection: sa.Connection, site: str, address: bytes) -> tuple[list[Any], int]:
    """Some of its links as a client and as a server, and the number of all."""
    found: list[Any] = []
    total = 0
    for end in (links.c.client, links.c.server):
        mine = (links.c.site == site) & (end == address)
        found += connection.execute(links.select().where(mine).limit(LISTED)).all()
        total += connection.execute(sa.select(sa.func.count()).where(mine)).scalar_one()
    return found, total


def servers(connection: sa.Connection, site: str) -> list[Any]:
    service, clients = (links.c.server, links.c.protocol, links.c.port), sa.func.count().label("clients")
    query = sa.select(*service, clients).where(links.c.site == site).group_by(*service)
    return list(connection.execute(query.order_by(clients.desc(), *service).limit(SERVERS)))


def forget(connection: sa.Connection, limit: int = MAX_LINKS) -> None:
    connection.execute(links.delete().where(links.c.updated_at < now() - timedelta(DAYS)))
    crowded = sa.select(links.c.site).group_by(links.c.site).having(sa.func.count() > limit)
    for site in connection.scalars(crowded).all():
        surplus = sa.select(*links.primary_key).filter_by(site=site).order_by(links.c.updated_at.desc()).offset(limit)
        DROPPED.inc(connection.execute(links.delete().where(sa.tuple_(*links.primary_key).in_(surplus))).rowcount)
