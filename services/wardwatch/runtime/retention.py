"""Tells retention how far it may erase. A clock that has jumped ahead would have it erase everything."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import Column, Table

from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.tables import Moment, metadata, now

JUMP = timedelta(days=2)  # since the last look, past which the clock is doubted; a long outage looks the same
DOUBT = timedelta(days=7)  # for which it must then run on before it is believed
log = logging.getLogger(__name__)

retention_clock = Table(
    "retention_clock", metadata, Column("trusted", Moment, nullable=False), Column("doubted_since", Moment)
)


def horizon(database: Database, days: float) -> datetime | None:
    """What is older may go. None while the clock is in doubt."""
    moment = now()
    with database.write() as connection:
        outbox.lock(connection)
        trusted, since = connection.execute(retention_clock.select()).first() or (moment, None)
        since = since if since and since <= moment <= since + DOUBT + JUMP else moment
        is_believed = moment <= trusted + JUMP or moment >= since + DOUBT
        connection.execute(retention_clock.delete())
        row = {"trusted": moment} if is_believed else {"trusted": trusted, "doubted_since": since}
        connection.execute(retention_clock.insert().values(row))
    if is_believed:
        return moment - timedelta(days)
    facts = {"last_look": trusted, "until": since + DOUBT}
    log.warning("the clock has jumped ahead, or the services were long stopped, so retention waits", extra=facts)
    return None
