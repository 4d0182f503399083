"""A stream's lease. The newest call holds it, and a fence makes every earlier holder's writes fail."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from wardwatch.ingest.tables import checkpoints, streams, views
from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import AbortedError, ExhaustedError
from wardwatch.runtime.identity import Identity
from wardwatch.runtime.tables import now
from wardwatch.v1.flows_pb2 import OpenStream
from wardwatch_models.errors import InputError

MAX_NAME = 200
MAX_UNFINISHED = 1000  # streams of one sensor, each of which keeps a checkpoint
MAX_SEQUENCE = 1 << 62
_RENEW = streams.update().filter_by(id=sa.bindparam("held"), fence=sa.bindparam("holder"))


@dataclass
class Lease:
    stream: str
    site: str
    sensor: str
    fence: int
    stored: int
    checkpoint: int
    finished: bool

    def renew(self, connection: sa.Connection) -> None:
        """Stores the lease's progress, or raises AbortedError, which undoes the transaction, if it has been lost."""
        progress = {"stored": self.stored, "checkpoint": self.checkpoint, "finished": self.finished, "heard_at": now()}
        if not connection.execute(_RENEW, progress | {"held": self.stream, "holder": self.fence}).rowcount:
            raise AbortedError("open.stream: another call has taken this stream over")

    def keep(self, connection: sa.Connection, state: bytes) -> None:
        self.checkpoint = self.stored
        self.renew(connection)
        if self.finished:
            connection.execute(checkpoints.delete().filter_by(stream=self.stream))
        else:
            statement = insert(connection, checkpoints).values(stream=self.stream, state=state)
            connection.execute(
                statement.on_conflict_do_update(index_elements=["stream"], set_={"state": statement.excluded.state})
            )


def acquire(connection: sa.Connection, who: Identity, opening: OpenStream) -> tuple[Lease, bytes | None]:
    """Takes the stream over, and gives its checkpoint."""
    for field, text in (("stream", opening.stream), ("epoch", opening.epoch or "-")):
        if not (0 < len(text) <= MAX_NAME and text.isprintable()):
            raise InputError(f"open.{field}: use 1 to {MAX_NAME} printable characters")
    if opening.oldest > MAX_SEQUENCE:
        raise InputError(f"open.oldest: at most {MAX_SEQUENCE}")
    names = {"site": who.site, "sensor": who.name, "name": opening.stream}
    stream = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]
    fresh = insert(connection, streams).values(
        id=stream, epoch=opening.epoch, fence=1, stored=0, checkpoint=0, finished=False, heard_at=now(), **names
    )
    taken = fresh.on_conflict_do_update(index_elements=["id"], set_={"fence": streams.c.fence + 1})
    row = connection.execute(taken.returning(streams)).one()
    unfinished = (
        sa.select(sa.func.count()).select_from(streams).filter_by(site=who.site, sensor=who.name, finished=False)
    )
    if row.fence == 1 and connection.execute(unfinished).scalar_one() > MAX_UNFINISHED:
        raise ExhaustedError(f"open.stream: {who.name} has {MAX_UNFINISHED:,} unfinished streams")
    start = max(row.checkpoint if row.epoch == opening.epoch else 0, opening.oldest - 1)
    connection.execute(streams.update().filter_by(id=stream).values(epoch=opening.epoch))
    lease = Lease(stream, who.site, who.name, row.fence, start, start, row.finished)
    lease.renew(connection)
    return lease, connection.scalar(sa.select(checkpoints.c.state).filter_by(stream=stream))


def forget(connection: sa.Connection, before: datetime) -> None:
    """Drops the streams that have been silent since `before`, with their baselines."""
    silent = sa.select(streams.c.id).where(streams.c.heard_at < before)
    for table in (checkpoints, views):
        connection.execute(table.delete().where(table.c.stream.in_(silent)))
    connection.execute(streams.delete().where(streams.c.heard_at < before))
