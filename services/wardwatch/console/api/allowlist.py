"""The allowlist."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from wardwatch.console.api.fields import Body, Host, Id, Line, Moment, Reason
from wardwatch.console.desk import Analyst, Viewer
from wardwatch.console.messages import model_of, reply_of
from wardwatch.v1 import allowlist_pb2

router = APIRouter(tags=["Allowlist"])


class NewAllowance(Body):
    source: Host
    target: Line = ""
    categories: Annotated[list[Line], Field(max_length=20)] = []  # noqa: RUF012
    reason: Reason
    expires: Moment | None = None


@router.get("/allowlist", response_model=reply_of("ListAllowances"))
def list_allowances(desk: Viewer) -> dict[str, Any]:
    return desk.ask("ListAllowances")


@router.post("/allowlist", response_model=model_of(allowlist_pb2.Allowance), status_code=201)
def add_allowance(desk: Analyst, allowance: NewAllowance) -> dict[str, Any]:
    """`source` and `target` are an address, a subnet or a MAC."""
    return desk.ask("AddAllowances", allowances=[allowance.given()])["allowances"][0]


@router.delete("/allowlist/{id}", status_code=204)
def remove_allowance(desk: Analyst, id: Id) -> None:
    desk.ask("RemoveAllowance", id=id)
