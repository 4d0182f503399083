"""AggregatorService: the half that sites use, joined to the half for people."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.aggregator.federations import Federations
from wardwatch.aggregator.rounds import LATEST
from wardwatch.aggregator.tables import RUNNING, Stage, State, federations, models, rounds, sites, updates
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import ExhaustedError, NotFoundError, PreconditionError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.signing import digest_of
from wardwatch.runtime.tables import now
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.errors import InputError

DESCRIPTOR = pb.DESCRIPTOR.services_by_name["AggregatorService"]
AGREEMENT = timedelta(days=366)  # from a federation's creation
UPDATES = Counter("wardwatch_federation_updates", "Updates that sites sent", ["outcome"])
_SIGNATURE = 88  # characters

_NAME, _SITE, _ROUND = (
    sa.bindparam("name", type_=sa.Text),
    sa.bindparam("site", type_=sa.Text),
    sa.bindparam("round", type_=sa.Integer),
)
_SEAT = (
    LATEST.add_columns(sites.c.joined)
    .join(sites, (sites.c.federation == federations.c.name) & (sites.c.site == _SITE))
    .where(federations.c.name == _NAME)
)
_SENT = sa.select(updates.c.digest).filter_by(federation=_NAME, round=_ROUND, site=_SITE)
_MODEL = sa.select(models.c.model).filter_by(federation=_NAME)
# A shared lock, so that the round cannot be sealed between this look and the update's commit.
_HELD_OPEN = (
    sa.select(rounds.c.update_limit)
    .filter_by(federation=_NAME, number=_ROUND, stage=Stage.OPEN)
    .with_for_update(read=True)
)


def _seat(connection: sa.Connection, name: str, site: str, joined: bool = True) -> Any:
    row = connection.execute(_SEAT, {"name": checked_name("federation", name), "site": site}).first()
    if row is None:
        raise NotFoundError(f"{site} is not invited to a federation called {name}")
    if joined and not row.joined:
        raise NotFoundError(f"{site} has not joined {name}")
    return row


class AggregatorApi(Federations):
    @allow(Role.SITE, Role.ADMIN)
    def Join(self, request: pb.JoinRequest, call: Call) -> pb.JoinResponse:
        site = call.site()
        with self._database.read() as connection:
            row = _seat(connection, request.federation, site, joined=False)
        if row.state in RUNNING:
            self._gate.enlist(row.name, {site: request.public_key}, row.terms, row.created_at + AGREEMENT)
        with self._database.write() as connection:
            connection.execute(sites.update().filter_by(federation=row.name, site=site).values(joined=True))
        return pb.JoinResponse(organisation=self._gate.organisation)

    @allow(Role.SITE, Role.ADMIN)
    def GetTask(self, request: pb.GetTaskRequest, call: Call) -> pb.GetTaskResponse:
        with self._database.read() as connection:
            row = _seat(connection, request.federation, call.site())
            named = {"name": row.name, "round": row.number, "site": call.site()}
            if row.state == State.FAILED:
                return pb.GetTaskResponse(finished=True, problem=row.problem)
            if row.state == State.FINISHED:
                return pb.GetTaskResponse(finished=True, model=connection.scalar(_MODEL, named))
            if row.stage != Stage.OPEN or connection.scalar(_SENT, named):
                return pb.GetTaskResponse()
            model = connection.execute(_MODEL, named).scalar_one()
        # Another replica may have decided the round between the two reads.
        return (
            pb.GetTaskResponse(round=row.number, model=model) if digest_of(model) == row.start else pb.GetTaskResponse()
        )

    @allow(Role.SITE, Role.ADMIN)
    def SendUpdate(self, request: pb.SendUpdateRequest, call: Call) -> pb.SendUpdateResponse:
        if request.samples >= 2**53 or len(request.signature) != _SIGNATURE or not request.signature.isprintable():
            raise InputError("an update needs a count of samples below 2^53, and an Ed25519 signature in base64")
        site, content, digest = call.site(), request.content, digest_of(request.content)
        with self._database.write() as connection:
            row = _seat(connection, request.federation, site)
            named = {"name": row.name, "round": min(request.round, 2**31 - 1), "site": site}
            limit = connection.scalar(_HELD_OPEN, named)
            if limit is not None:
                signed = {"digest": digest, "samples": request.samples, "signature": request.signature}
                kept = {"content": content if len(content) <= limit else None, "received_at": now()}
                key = {"federation": row.name, "round": request.round, "site": site}
                connection.execute(insert(connection, updates).on_conflict_do_nothing(), key | signed | kept)
            stored = connection.scalar(_SENT, named)
        if stored != digest:
            UPDATES.labels("second" if stored else "late").inc()
            why = "already has another update from this site" if stored else "takes no updates"
            raise PreconditionError(f"round {request.round} of {row.name} {why}")
        if limit is not None and len(content) > limit:
            UPDATES.labels("oversized").inc()
            raise ExhaustedError(f"content: an update to this round may have {limit:,} bytes, not {len(content):,}")
        UPDATES.labels("stored").inc()
        return pb.SendUpdateResponse()
