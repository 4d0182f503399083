"""Blocks at the gateways."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from wardwatch.console.api.fields import Body, Count, Host, Id, Line, Name, PageSize, PageToken, Reason
from wardwatch.console.desk import Admin, Analyst, Viewer
from wardwatch.console.messages import model_of, reply_of
from wardwatch.v1 import blocks_pb2

router = APIRouter(tags=["Blocks"])
Block = model_of(blocks_pb2.Block)
State = Literal["proposed", "active", "expired", "lifted", "rejected", "withdrawn"]


class Proposal(Body):
    source: Host
    targets: Annotated[list[Host], Field(max_length=20)] = []  # noqa: RUF012
    protocol: Literal["", "tcp", "udp"] = ""
    ports: Annotated[list[Count], Field(max_length=20)] = []  # noqa: RUF012
    reason: Reason
    incident: Name | None = None
    seconds: Count = 0


class Approval(Body):
    seconds: Count = 0


class NeverBlocked(Body):
    network: Host
    reason: Reason


class PolicyChange(Body):
    mode: Literal["observe", "approve", "enforce"] | None = None
    max_active: Count | None = None
    seconds: Count | None = None
    evidence_seconds: Count | None = None
    add_never_block: Annotated[list[NeverBlocked], Field(max_length=1000)] = []  # noqa: RUF012
    remove_never_block: Annotated[list[Line], Field(max_length=1000)] = []  # noqa: RUF012


@router.get("/blocks", response_model=reply_of("ListBlocks"))
def list_blocks(
    desk: Viewer,
    state: Annotated[tuple[State, ...], Query()] = (),
    incident: Line = "",
    page_size: PageSize = 100,
    page_token: PageToken = "",
) -> dict[str, Any]:
    return desk.ask("ListBlocks", states=state, incident=incident, page_size=page_size, page_token=page_token)


@router.post("/blocks", response_model=Block, status_code=201)
def propose_block(desk: Analyst, proposal: Proposal) -> dict[str, Any]:
    """Nothing is blocked until the proposal, which shows its `rule`, is approved."""
    fields = proposal.given()
    scope = {name: fields.pop(name) for name in ("source", "targets", "protocol", "ports")}
    return desk.ask("ProposeBlock", scope=scope, **fields)["block"]


@router.get("/blocks/{id}", response_model=Block)
def get_block(desk: Viewer, id: Id) -> dict[str, Any]:
    return desk.ask("GetBlock", id=id)["block"]


@router.post("/blocks/{id}/approve", response_model=Block)
def approve_block(desk: Analyst, id: Id, approval: Approval | None = None) -> dict[str, Any]:
    """An API token cannot approve the block of a protected device."""
    if desk.ask("FindProtected", ips=[get_block(desk, id)["scope"]["source"]])["protected"]:
        desk.person.require_presence()
    return desk.ask("ApproveBlock", id=id, seconds=approval.seconds if approval else 0)["block"]


@router.post("/blocks/{id}/undo", response_model=Block)
def undo_block(desk: Analyst, id: Id) -> dict[str, Any]:
    """Lifts a block, or rejects a proposal."""
    return desk.ask("UndoBlock", id=id)["block"]


@router.get("/blocking", response_model=reply_of("GetBlockPolicy"))
def get_block_policy(desk: Viewer) -> dict[str, Any]:
    return desk.ask("GetBlockPolicy")


@router.patch("/blocking", response_model=reply_of("UpdateBlockPolicy"))
def change_block_policy(desk: Admin, change: PolicyChange) -> dict[str, Any]:
    return desk.ask("UpdateBlockPolicy", **change.given())


@router.post("/blocking/lift-all", response_model=reply_of("LiftAllBlocks"))
def lift_all_blocks(desk: Analyst) -> dict[str, Any]:
    """Also sets the mode to `observe`."""
    return desk.ask("LiftAllBlocks")
