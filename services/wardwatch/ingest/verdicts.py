"""Keeps a sample of each incident's behaviour rows, and hands it out with the analyst's verdict."""

import base64
import json
from typing import Any

import numpy as np
import sqlalchemy as sa

from wardwatch import feedback
from wardwatch.ingest.tables import incident_rows
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.paging import page
from wardwatch.runtime.revisions import CURRENT
from wardwatch.runtime.tables import incidents
from wardwatch.runtime.triage import VERDICTS
from wardwatch.traffic.records import Records
from wardwatch.v1 import verdicts_pb2 as pb

_OWN = (incident_rows.c.site == incidents.c.site) & (incident_rows.c.incident == incidents.c.id)
_JUDGED = (
    CURRENT.add_columns(incident_rows.c.schema, incident_rows.c.rows)
    .outerjoin(incident_rows, _OWN)
    .where(incidents.c.state.in_(VERDICTS))
    .order_by(incidents.c.id)
)


def keep_rows(connection: sa.Connection, site: str, incident: str, rows: Records) -> None:
    """Rows that come after a verdict are not what the analyst judged, and an attacker could choose them."""
    if connection.scalar(sa.select(incidents.c.state).filter_by(site=site, id=incident)) in VERDICTS:
        return
    key = {"site": site, "incident": incident}
    held = connection.scalar(sa.select(incident_rows.c.rows).filter_by(schema=feedback.SCHEMA, **key))
    sample = feedback.sampled(np.concatenate([feedback.to_rows(held), rows]) if held else rows)
    if (content := feedback.from_rows(sample)) != held:
        facts = {"schema": feedback.SCHEMA, "rows": content}
        fresh = insert(connection, incident_rows).values(**key, **facts)
        connection.execute(fresh.on_conflict_do_update(index_elements=list(key), set_=facts))


def forget_erased(connection: sa.Connection) -> None:
    connection.execute(incident_rows.delete().where(~sa.exists().where(_OWN)))


def _line(row: Any) -> str:
    incident = {name: value for name, value in json.loads(row.body).items() if name not in ("comments", "assignee")}
    sample = {"format": feedback.FORMAT, "schema": row.schema, "rows": row.rows and base64.b64encode(row.rows).decode()}
    return json.dumps(incident | sample)


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    @allow(Role.ADMIN, Role.SERVICE)
    def ListVerdicts(self, request: pb.ListVerdictsRequest, call: Call) -> pb.ListVerdictsResponse:
        query = _JUDGED.where(incidents.c.site == call.site(request.site))
        with self._database.read() as connection:
            rows, token = page(
                connection, query, request, lambda id: incidents.c.id > checked_name("id", id), lambda row: row.id
            )
        return pb.ListVerdictsResponse(verdicts=map(_line, rows), next_page_token=token)
