"""Uploaded captures and logs."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from wardwatch.console import uploads
from wardwatch.console.api.fields import Id, Line
from wardwatch.console.api.files import FILE_BODY, UNBOUNDED, receive
from wardwatch.console.api.models import serving
from wardwatch.console.desk import Analyst, Viewer
from wardwatch_models.errors import InputError

router = APIRouter(tags=["Uploads"])


class Upload(BaseModel):
    id: str
    name: str
    size: int
    by: str
    created_at: datetime
    state: Literal["scanning", "done", "failed"]
    problem: str
    stats: dict[str, Any] | None
    found: int
    incidents: list[str]


@router.get("/uploads", response_model=list[Upload])
def list_uploads(desk: Viewer) -> list[dict[str, Any]]:
    return desk.parts.uploads.listed(desk.site)


@router.post("/uploads", response_model=Upload, status_code=202, openapi_extra=FILE_BODY, max_body_size=UNBOUNDED)
async def scan_upload(desk: Analyst, request: Request, name: Line = "") -> dict[str, Any]:
    """Takes whatever `wardwatch scan` reads. Ask for the upload until its `state` is no longer `scanning`."""
    with desk.parts.uploads.place() as (file, held):
        await receive(request, file, desk.parts.settings.console_upload_mib)
        if not file.stat().st_size:
            raise InputError("the file is empty")
        upload = uploads.Upload(desk.site, name or "the upload", desk.person.name, file)
        return await run_in_threadpool(lambda: desk.parts.uploads.start(upload, serving(desk), held))


@router.get("/uploads/{id}", response_model=Upload)
def get_upload(desk: Viewer, id: Id) -> dict[str, Any]:
    return desk.parts.uploads.one(desk.site, id)
