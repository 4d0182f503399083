"""The queue, an incident, uploads and the summary."""

import json
from datetime import timedelta
from http import HTTPStatus
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from wardwatch.console import queue
from wardwatch.console.api import incidents as api
from wardwatch.console.api.fields import Id, Line, PageToken
from wardwatch.console.desk import Desk, Viewer
from wardwatch.console.pages.frame import page
from wardwatch.incident import Severity
from wardwatch.runtime.errors import NotFoundError, RefusalError
from wardwatch.runtime.tables import now

router = APIRouter()
CLUES = 6  # of a category's strongest, beside the features that the evidence quotes


def named_devices(desk: Desk, addresses: list[str | None]) -> dict[str, dict[str, Any]]:
    """Those that the inventory lists, by address."""
    ips = sorted({ip for ip in addresses if ip})
    reply = desk.glance("ListDevices", ips=ips, page_size=len(ips)) if ips else None
    return {device["ip"]: device for device in reply["devices"]} if reply else {}


def devices_in(desk: Desk, incidents: list[dict[str, Any]], each: int = 1) -> dict[str, dict[str, Any]]:
    parties = (party for one in incidents for side in ("sources", "targets") for party in one[side][:each])
    return named_devices(desk, [party["ip"] for party in parties])


@router.get("/")
def home(desk: Viewer) -> Response:
    return RedirectResponse(f"/incidents?site={desk.site}", HTTPStatus.SEE_OTHER)


@router.get("/incidents")
def queue_page(
    desk: Viewer,
    q: Line = "",
    status: api.Shown = "open",
    min_severity: Severity = Severity.LOW,
    category: api.Category = "",
    assignee: Line = "",
    hours: Annotated[int, Query(ge=0, le=100_000)] = 0,
    sort: Literal["severity", "newest"] = "severity",
    page_token: PageToken = "",
) -> Response:
    chosen: dict[str, Any] = {"q": q.strip(), "status": status, "min_severity": min_severity, "category": category}
    chosen |= {"assignee": assignee, "sort": sort}
    since = now() - timedelta(hours=hours) if hours else None
    found = api.list_incidents(desk, queue.Wanted(**chosen, since=since, page_token=page_token))
    sensors = None if found["incidents"] else desk.glance("ListSensors")
    return page(
        desk,
        "queue.html",
        is_watched=sensors and any(sensor["state"] == "live" for sensor in sensors["sensors"]),
        chosen=chosen | {"hours": hours},
        is_filtered=bool(chosen["q"] or category or assignee or hours or min_severity != Severity.LOW),
        page_token=page_token,
        devices=devices_in(desk, found["incidents"]),
        **found,
    )


def _graph(desk: Desk, incident: dict[str, Any]) -> list[dict[str, Any]]:
    """The features that lead to the incident's category in its bundle's knowledge graph."""
    try:
        graph = desk.parts.runtime.shelf.get(desk.site, incident["model"]).graph
    except NotFoundError:
        return []
    clues = {clue.feature: clue.weight for clue in graph.reveals(incident["category"])}
    quoted = {evidence["feature"] for evidence in incident["evidence"]}
    shown = quoted.union(list(clues)[:CLUES])
    features = (facts for facts in graph.features if facts.name in shown)
    nodes = [
        {"name": f.name, "group": f.group, "weight": clues.get(f.name), "quoted": f.name in quoted} for f in features
    ]
    return sorted(nodes, key=lambda node: (node["group"], -(node["weight"] or 0)))


@router.get("/incidents/{id}")
def incident_page(desk: Viewer, id: Id) -> Response:
    incident = api.get_incident(desk, id)
    source = next((party["ip"] or party["mac"] for party in incident["sources"]), None)
    related = api.list_incidents(desk, queue.Wanted(q=source, page_size=6))["incidents"] if source else []
    return page(
        desk,
        "incident.html",
        incident=incident,
        timeline=api.get_timeline(desk, id),
        devices=devices_in(desk, [incident], each=20),
        graph=_graph(desk, incident),
        analysts=api.analysts(desk),
        blocks=desk.glance("ListBlocks", incident=id, page_size=10),
        source=source,
        related=[other for other in related if other["id"] != id][:5],
    )


@router.get("/incidents/{id}/proof")
def proof_part(desk: Viewer, id: Id) -> Response:
    """Fetched after its page, which must not wait for a ledger."""
    api.get_incident(desk, id)
    try:
        proof = api.get_incident_proof(desk, id)
    except RefusalError as error:
        return page(desk, "proof.html", id=id, problem=str(error))
    return page(desk, "proof.html", id=id, problem=None, proof=proof, record=json.loads(proof["record"]))


@router.get("/uploads")
def uploads_page(desk: Viewer) -> Response:
    return page(desk, "uploads.html", uploads=desk.parts.uploads.listed(desk.site))


@router.get("/uploads/{id}")
def upload_page(desk: Viewer, id: Id) -> Response:
    upload = desk.parts.uploads.one(desk.site, id)
    with desk.parts.database.read() as connection:
        incidents = queue.several(connection, desk.site, upload["incidents"])
    return page(desk, "upload.html", upload=upload, incidents=incidents, devices=devices_in(desk, incidents))


@router.get("/summary")
def summary_page(desk: Viewer, days: api.Days = 30) -> Response:
    worst = api.list_incidents(desk, queue.Wanted(status="open", sort="severity", page_size=5))["incidents"]
    return page(
        desk,
        "summary.html",
        days=days,
        summary=api.get_summary(desk, days),
        worst=worst,
        inventory=desk.glance("CountDevices"),
        sensors=desk.glance("ListSensors"),
        blocking=desk.glance("GetBlockPolicy"),
        ledger=desk.glance("GetLedger"),
    )
