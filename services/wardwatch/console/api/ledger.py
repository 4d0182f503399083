"""The audit trail."""

import json
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel

from wardwatch.console.access.roles import ALL_SITES, Role
from wardwatch.console.api.fields import Line, PageSize
from wardwatch.console.desk import Admin, Analyst, Viewer
from wardwatch.console.messages import reply_of

router = APIRouter(tags=["Ledger"])
LAST = 2**63 - 1
Before = Annotated[int, Query(ge=0, le=LAST, description="Only events below this position.")]
VERIFYING = 1800  # seconds


class AuditedEvent(BaseModel):
    position: int
    topic: str
    time: datetime
    payload: dict[str, Any]


@router.get("/ledger", response_model=reply_of("GetLedger"))
def get_ledger(desk: Viewer) -> dict[str, Any]:
    return desk.ask("GetLedger")


@router.get("/ledger/events", response_model=list[AuditedEvent])
def list_events(
    desk: Analyst, before: Before = 0, incidents: bool = True, page_size: PageSize = 100
) -> list[dict[str, Any]]:
    """The site's audited events, newest first. With `incidents=false`, without the revisions of incidents."""
    reply = desk.ask(
        "ListEvents", newest_first=True, before=before, page_size=page_size, without_incidents=not incidents
    )
    return [event | {"payload": json.loads(event["payload_json"])} for event in reply["events"]]


@router.get("/ledger/events/{position}/proof")
def get_event_proof(desk: Analyst, position: Annotated[int, Path(ge=1, le=LAST)]) -> dict[str, Any]:
    return json.loads(desk.ask("GetProof", event=position)["json"])


@router.post("/ledger/verify", response_model=reply_of("Verify"))
def verify_ledger(desk: Admin, checkpoint: Line = "") -> dict[str, Any]:
    """Checks the ledger, and the database against it. That covers every site, so it takes an admin of every site."""
    desk.person.require(Role.ADMIN, ALL_SITES)
    return desk.ask("Verify", VERIFYING, checkpoint=checkpoint)
