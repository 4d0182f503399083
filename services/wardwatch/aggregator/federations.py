"""The half of AggregatorService for people: creating, stopping and watching federations."""

from typing import Any

import sqlalchemy as sa

from wardwatch.aggregator.gate import Gate
from wardwatch.aggregator.rounds import add_round, state_of
from wardwatch.aggregator.tables import RUNNING, Stage, federations, models, rounds, sites, updates
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import DeniedError, ExhaustedError, NotFoundError, PreconditionError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.signing import digest_of
from wardwatch.runtime.tables import now
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.federation.coordinator import opening
from wardwatch_models.federation.terms import Terms

MAX_OWNED, MAX_RUNNING = 200, 10  # federations that one site has made
MAX_LISTED, MAX_NAMED = 200, 1000  # federations in a reply, and sites in any of its lists
WATCHERS = Role.READER, Role.SITE, Role.ADMIN, Role.SERVICE


def visible_to(site: str) -> sa.ColumnElement[bool]:
    return (federations.c.owner == site) | federations.c.name.in_(sa.select(sites.c.federation).filter_by(site=site))


def find(connection: sa.Connection, site: str, name: str) -> Any:
    query = federations.select().filter_by(name=checked_name("federation", name)).where(visible_to(site))
    if (row := connection.execute(query).first()) is None:
        raise NotFoundError(f"{site} is in no federation called {name}")
    return row


def _described(connection: sa.Connection, row: Any) -> pb.Federation:
    terms = Terms.parse(row.terms)
    invited = connection.execute(sites.select().filter_by(federation=row.name).order_by(sites.c.site)).all()
    joined = [each.site for each in invited if each.joined]
    return pb.Federation(
        **{
            name: getattr(row, name) for name in ("name", "state", "trained", "owner", "created_at", "model", "problem")
        },
        method=terms.method,
        rule="exact" if terms.exact else terms.rule,
        rounds=terms.rounds,
        quorum=terms.needed,
        epsilon=terms.epsilon,
        sites=[each.site for each in invited[:MAX_NAMED]],
        joined=joined[:MAX_NAMED],
        site_count=len(invited),
        joined_count=len(joined),
    )


class Federations:
    def __init__(self, database: Database, gate: Gate) -> None:
        self._database, self._gate = database, gate

    @allow(Role.ADMIN, Role.SERVICE)
    def CreateFederation(self, request: pb.CreateFederationRequest, call: Call) -> pb.CreateFederationResponse:
        owner, name = call.site(request.site), checked_name("name", request.name)
        invited = {checked_name("sites", site) for site in request.sites}
        terms = Terms.parse(request.terms_json, sites=len(invited))
        shared = opening(terms, request.public_set)
        model, mine = shared.pack(), {"name": name, "owner": owner, "terms": terms.model_dump_json()}
        is_taken = self._gate.is_taken(name)
        with self._database.write() as connection:
            fresh = {"state": state_of(shared), "round": 1, "trained": 0, "model": digest_of(model), "problem": ""}
            add = insert(connection, federations).values(**mine, **fresh, stopping=False, created_at=now())
            if not is_taken and connection.scalar(add.on_conflict_do_nothing().returning(federations.c.name)):
                _check_bounds(connection, owner)
                held = {"model": model, "memory": b"", "public": request.public_set}
                connection.execute(models.insert().values(federation=name, **held))
                connection.execute(sites.insert(), [{"federation": name, "site": s, "joined": False} for s in invited])
                add_round(connection, name, 1, model)
            row = connection.execute(federations.select().filter_by(**mine)).first()
            start = connection.scalar(sa.select(rounds.c.start).filter_by(federation=name, number=1))
            members = set(connection.scalars(sa.select(sites.c.site).filter_by(federation=name)))
            if row is None or (start, members) != (digest_of(model), invited):
                raise PreconditionError(f"name: there is another federation called {name}")
            return pb.CreateFederationResponse(federation=_described(connection, row))

    @allow(Role.ADMIN, Role.SERVICE)
    def StopFederation(self, request: pb.StopFederationRequest, call: Call) -> pb.StopFederationResponse:
        site = call.site(request.site)
        with self._database.write() as connection:
            row = find(connection, site, request.federation)
            if row.owner != site:
                raise DeniedError(f"only {row.owner}, which made {row.name}, may stop it")
            connection.execute(federations.update().filter_by(name=row.name).values(stopping=True))
        return pb.StopFederationResponse()

    @allow(*WATCHERS)
    def ListFederations(self, request: pb.ListFederationsRequest, call: Call) -> pb.ListFederationsResponse:
        query = federations.select().where(visible_to(call.site(request.site)))
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(federations.c.created_at.desc()).limit(MAX_LISTED)).all()
            return pb.ListFederationsResponse(federations=[_described(connection, row) for row in rows])

    @allow(*WATCHERS)
    def ListRounds(self, request: pb.ListRoundsRequest, call: Call) -> pb.ListRoundsResponse:
        with self._database.read() as connection:
            row = find(connection, call.site(request.site), request.federation)
            reply = pb.ListRoundsResponse(federation=_described(connection, row), terms_json=row.terms)
            waiting = connection.scalar(sa.select(sa.func.count()).where(updates.c.federation == row.name))
            for each in connection.execute(rounds.select().filter_by(federation=row.name).order_by(rounds.c.number)):
                shown = reply.rounds.add(number=each.number, purpose=each.purpose, opened_at=each.opened_at)
                if each.stage != Stage.CLOSED:
                    shown.received = waiting or 0
                    continue
                left_out = [pb.LeftOut(site=site, reason=why) for site, why in list(each.left_out.items())[:MAX_NAMED]]
                result = {
                    name: getattr(each, name) for name in ("closed_at", "received", "aggregated", "model", "loss")
                }
                shown.MergeFrom(pb.Round(closed=True, left_out=left_out, **result))
        return reply

    @allow(Role.ADMIN, Role.SERVICE)
    def RevokeKey(self, request: pb.RevokeKeyRequest, call: Call) -> pb.RevokeKeyResponse:
        return pb.RevokeKeyResponse(revoked=self._gate.revoke(call.site(request.site)))


def _check_bounds(connection: sa.Connection, owner: str) -> None:
    states = connection.scalars(sa.select(federations.c.state).filter_by(owner=owner)).all()
    if len(states) > MAX_OWNED:
        raise ExhaustedError(f"a site may make {MAX_OWNED} federations")
    if sum(state in RUNNING for state in states) > MAX_RUNNING:
        raise ExhaustedError(f"{owner} is running {MAX_RUNNING} federations already: stop one first")
