"""Listing, watching and triaging incidents."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from google.protobuf.json_format import ParseDict
from google.protobuf.timestamp_pb2 import Timestamp

from wardwatch.incident import Severity
from wardwatch.runtime import outbox
from wardwatch.runtime.access import Call, Places, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import NotFoundError, UnavailableError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.paging import MAX_PAGE, page
from wardwatch.runtime.revisions import CURRENT
from wardwatch.runtime.tables import incidents
from wardwatch.runtime.triage import Triage, checked_verdict, triage
from wardwatch.v1 import incidents_pb2 as pb
from wardwatch_models.errors import InputError

WATCH_SECONDS = 0.1  # between looks at the database, which is all that replicas share
MAX_WATCHES = 100
READERS = (Role.READER, Role.ADMIN, Role.SERVICE)


def _message(row: Any) -> pb.Incident:
    return ParseDict(json.loads(row.body), pb.Incident(revision=row.revision, status="new"), ignore_unknown_fields=True)


def _chosen(site: str, min_severity: str) -> sa.Select[Any]:
    try:
        rank = Severity(min_severity.lower() or Severity.LOW).rank
    except ValueError:
        raise InputError(f"min_severity: one of {', '.join(Severity)}") from None
    return CURRENT.where(incidents.c.site == site, incidents.c.severity >= rank)


def _after(token: str) -> Any:
    time, incident = token.split()
    return sa.tuple_(incidents.c.first_seen, incidents.c.id) > (
        datetime.fromisoformat(time).astimezone(UTC),
        checked_name("id", incident),
    )


def _moment(stamp: Timestamp) -> datetime:
    try:
        return stamp.ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise InputError("since: not a valid time") from None


class Incidents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._places = Places(MAX_WATCHES, "watches")

    @allow(*READERS)
    def ListIncidents(self, request: pb.ListIncidentsRequest, call: Call) -> pb.ListIncidentsResponse:
        query = _chosen(call.site(request.site), request.min_severity).order_by(incidents.c.first_seen, incidents.c.id)
        if request.HasField("since"):
            query = query.where(incidents.c.last_seen >= _moment(request.since))
        if request.verdict:
            query = query.where(incidents.c.state == checked_verdict(request.verdict))
        latest = sa.select(sa.func.max(incidents.c.position)).filter_by(site=call.site(request.site))
        with self._database.read() as connection:
            cursor = connection.scalar(latest)
            rows, token = page(connection, query, request, _after, lambda row: f"{row.first_seen.isoformat()} {row.id}")
        return pb.ListIncidentsResponse(incidents=map(_message, rows), next_page_token=token, cursor=cursor)

    @allow(*READERS)
    def GetIncident(self, request: pb.GetIncidentRequest, call: Call) -> pb.GetIncidentResponse:
        query = _chosen(call.site(request.site), "").where(incidents.c.id == checked_name("id", request.id))
        with self._database.read() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise NotFoundError(f"id: there is no incident {request.id}")
        return pb.GetIncidentResponse(incident=_message(row))

    @allow(Role.ADMIN, Role.SERVICE)
    def TriageIncident(self, request: pb.TriageIncidentRequest, call: Call) -> pb.TriageIncidentResponse:
        site, given = call.site(request.site), {field.name: value for field, value in request.ListFields()}
        change = Triage(**{name: given.get(name) for name in vars(Triage())})
        with self._database.write() as connection:
            triage(connection, site, request.id, acting(call, request.by), change)
            row = connection.execute(_chosen(site, "").where(incidents.c.id == request.id)).one()
        return pb.TriageIncidentResponse(incident=_message(row))

    @allow(*READERS)
    def WatchIncidents(self, request: pb.WatchIncidentsRequest, call: Call) -> Iterator[pb.WatchIncidentsResponse]:
        query = _chosen(call.site(request.site), request.min_severity).order_by(incidents.c.position).limit(MAX_PAGE)
        cursor = request.cursor
        with self._database.read() as connection:
            if cursor > outbox.head(connection):
                raise InputError("cursor: not one that this database gave; start again from 0")
        with self._places:
            yield from self._changes(query, cursor, call)

    def _changes(self, query: sa.Select[Any], cursor: int, call: Call) -> Iterator[pb.WatchIncidentsResponse]:
        while True:
            with self._database.read() as connection:
                rows = connection.execute(query.where(incidents.c.position > cursor)).all()
            for row in rows:
                call.check()
                cursor = row.position
                yield pb.WatchIncidentsResponse(incident=_message(row), cursor=cursor)
            if call.stopping.wait(0 if rows else WATCH_SECONDS):
                raise UnavailableError("the service is stopping; watch again from the last cursor")
            call.check()
