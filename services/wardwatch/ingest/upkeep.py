"""What ingest does beside answering calls."""

from collections.abc import Collection
from datetime import timedelta

import numpy as np
from prometheus_client import Gauge

from wardwatch.blocking import upkeep as blocking
from wardwatch.ingest import leases, verdicts, views
from wardwatch.ingest.stages import Stages
from wardwatch.ingest.timeline import Timeline
from wardwatch.knowledge.sightings import Sightings
from wardwatch.likelihood import allowances
from wardwatch.outputs import courier
from wardwatch.runtime import outbox, revisions
from wardwatch.runtime.database import Database
from wardwatch.runtime.retention import horizon
from wardwatch.runtime.tables import members, now
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import FLOW, SECOND, TCP, blank

OUTBOX_DAYS = 30  # that events stay after every consumer has had them, for one that is added later
MEMBER_DAYS = 30  # that a member stays listed after its certificate has expired
BACKLOG = Gauge("wardwatch_outbox_backlog", "Events that a consumer has still to handle", ["consumer"])


def retain(database: Database, days: float, outputs: Collection[str] = ()) -> None:
    """Safe on all replicas at once, and in steps short enough not to hold up an alert."""
    if (before := horizon(database, days)) is None:
        return
    erased = 1
    while erased:
        with database.write() as connection:
            erased = revisions.erase(connection, before, limit=100)
    with database.write() as connection:
        outbox.lock(connection)
        views.forget_erased(connection)
        verdicts.forget_erased(connection)
        for table in (leases, allowances, blocking):
            table.forget(connection, before)
        courier.forget(connection, outputs)
        outbox.trim(connection, now() - timedelta(min(days, OUTBOX_DAYS)))
        connection.execute(members.delete().where(members.c.expires_at < now() - timedelta(MEMBER_DAYS)))


def measure_backlog(database: Database) -> None:
    with database.read() as connection:
        backlogs = outbox.backlogs(connection)
    BACKLOG.clear()
    for consumer, events in backlogs.items():
        BACKLOG.labels(consumer).set(events)


def warm_up(site: str, stages: Stages, model: TrafficModel) -> None:
    """Takes a made-up flood through every stage, storing nothing, so that no real alert waits for a compiler."""
    flows = blank(FLOW, 5000)
    flows["time"], flows["src_lo"] = np.linspace(0, 5 * SECOND, len(flows)), np.arange(len(flows))
    flows["protocol"], flows["dst_port"], flows["src_bytes"] = TCP, 80, 40
    flows["src_packets"] = flows["syns"] = flows["opened"] = 1
    Sightings([]).push(flows)
    Timeline(site, stages, None).judge(flows, model, 6 * SECOND)
