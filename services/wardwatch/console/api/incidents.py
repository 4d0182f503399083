"""Incidents."""

import json
from datetime import date, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, create_model

from wardwatch.console import history, queue
from wardwatch.console.advice import ADVICE
from wardwatch.console.api.fields import Body, Id, Line, Moment, Name, PageSize, PageToken, Paragraph
from wardwatch.console.desk import Analyst, Viewer
from wardwatch.console.messages import model_of
from wardwatch.console.summary import summarise
from wardwatch.incident import Severity
from wardwatch.runtime.triage import Status, Triage, Verdict, triage
from wardwatch.v1 import incidents_pb2
from wardwatch_models.errors import InputError

router = APIRouter(tags=["Incidents"])
Incident = create_model(
    "Incident",
    __base__=model_of(incidents_pb2.Incident),
    status=Status,
    verdict=Verdict | None,
    assignee=str | None,
    upload=str | None,
)
Shown = Literal["all", "open", "new", "acknowledged", "closed", "true_positive", "false_positive"]
Category = Literal[("", *ADVICE)]  # type: ignore[valid-type]
Days = Annotated[int, Query(ge=1, le=366)]


class Incidents(BaseModel):
    incidents: list[Incident]  # type: ignore[valid-type]
    next_page_token: str
    searched_to: datetime | None


class Event(BaseModel):
    revision: int
    at: datetime
    by: str
    kind: str
    text: str


class Summary(BaseModel):
    first_day: date
    last_day: date
    incidents: int
    period_before: int
    by_severity: dict[str, int]
    by_category: dict[str, int]
    by_state: dict[str, int]
    by_day: dict[date, dict[str, int]]


class IncidentChange(Body):
    status: Status | None = None
    verdict: Verdict | None = None
    assignee: Name | Literal[""] | None = None
    comment: Paragraph | None = None


def _wanted(
    q: Annotated[Line, Query(description="Addresses, MACs, an id, or words. All must match.")] = "",
    status: Shown = "all",
    min_severity: Severity = Severity.LOW,
    category: Category = "",
    assignee: Annotated[Line, Query(description="A login, or `-` for nobody.")] = "",
    since: Annotated[Moment | None, Query(description="Began at or after this time.")] = None,
    until: Annotated[Moment | None, Query(description="Began before this time.")] = None,
    sort: Literal["newest", "severity"] = "newest",
    page_size: PageSize = 100,
    page_token: PageToken = "",
) -> queue.Wanted:
    return queue.Wanted(q, status, min_severity, category, assignee, since, until, sort, page_size, page_token)


@router.get("/incidents", response_model=Incidents)
def list_incidents(desk: Viewer, wanted: Annotated[queue.Wanted, Depends(_wanted)]) -> dict[str, Any]:
    """A search gives the newest first. Its page may be short or empty: go on until `next_page_token` is empty."""
    with desk.parts.database.read() as connection:
        return queue.find(connection, desk.site, wanted)


@router.get("/incidents/{id}", response_model=Incident)
def get_incident(desk: Viewer, id: Id) -> dict[str, Any]:
    with desk.parts.database.read() as connection:
        return queue.one(connection, desk.site, id)


def analysts(desk: Viewer) -> list[str]:
    """Those to whom an incident can be assigned."""
    return desk.parts.users.analysts(desk.site)


@router.patch("/incidents/{id}", response_model=Incident)
def triage_incident(desk: Analyst, id: Id, change: IncidentChange) -> dict[str, Any]:
    """Acknowledges, assigns, comments or reopens. A `verdict` closes the incident; an empty `assignee` is nobody."""
    if change.assignee and change.assignee not in analysts(desk):
        raise InputError(f"assignee: {change.assignee} is no analyst at {desk.site}")
    with desk.parts.database.write() as connection:
        triage(connection, desk.site, id, desk.person.name, Triage(**change.given()))
        return queue.one(connection, desk.site, id)


@router.get("/incidents/{id}/timeline", response_model=list[Event])
def get_timeline(desk: Viewer, id: Id) -> list[dict[str, Any]]:
    with desk.parts.database.read() as connection:
        queue.one(connection, desk.site, id)
        return history.timeline(connection, desk.site, id)


@router.get("/incidents/{id}/proof")
def get_incident_proof(desk: Viewer, id: Id) -> dict[str, Any]:
    """That the latest revision is on the ledger. Anyone can check it offline."""
    return json.loads(desk.ask("GetProof", incident=id)["json"])


@router.get("/summary", response_model=Summary)
def get_summary(desk: Viewer, days: Days = 30) -> dict[str, Any]:
    """Counts the incidents that began in the last `days` UTC days, today included."""
    with desk.parts.database.read() as connection:
        return summarise(connection, desk.site, days)
