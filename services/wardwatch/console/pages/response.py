"""Blocks and the allowlist."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from wardwatch.console.api import allowlist, blocks
from wardwatch.console.api.fields import Id, Line, PageToken
from wardwatch.console.desk import Viewer
from wardwatch.console.pages.frame import page
from wardwatch.console.pages.triage import named_devices

router = APIRouter()
SHOWN = 50


@router.get("/blocks")
def blocks_page(desk: Viewer, state: blocks.State | None = None, page_token: PageToken = "") -> Response:
    found = blocks.list_blocks(desk, (state,) if state else (), "", SHOWN, page_token)
    devices = named_devices(desk, [block["scope"]["source"] for block in found["blocks"]])
    blocking = blocks.get_block_policy(desk)
    return page(desk, "blocks.html", state=state, page_token=page_token, devices=devices, blocking=blocking, **found)


@router.get("/blocks/{id}")
def block_page(desk: Viewer, id: Id) -> Response:
    block = blocks.get_block(desk, id)
    devices = named_devices(desk, [block["scope"]["source"]])
    return page(desk, "block.html", block=block, devices=devices, blocking=blocks.get_block_policy(desk))


@router.get("/allowlist")
def allowlist_page(desk: Viewer, q: Line = "", start: Annotated[int, Query(ge=0, le=1 << 20)] = 0) -> Response:
    everything, text = allowlist.list_allowances(desk)["allowances"], q.strip().casefold()
    found = [one for one in everything if any(text in one[name].casefold() for name in ("source", "target", "reason"))]
    following = start + SHOWN if start + SHOWN < len(found) else 0
    return page(desk, "allowlist.html", q=q, start=start, following=following, allowances=found[start : start + SHOWN])
