"""The inventory."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from wardwatch.console.access.roles import Role
from wardwatch.console.api.fields import Address, Body, Flag, Line, PageSize, PageToken
from wardwatch.console.api.files import FILE_BODY, UNBOUNDED, receive
from wardwatch.console.desk import Admin, Analyst, Viewer
from wardwatch.console.messages import reply_of
from wardwatch.runtime.paging import MAX_PAGE

router = APIRouter(tags=["Devices"])
IMPORT_MIB = 32
Search = Annotated[Line, Query(description="An address, subnet or MAC, or part of a name, location or vendor.")]
Only = Literal["", "learning", "unprotected", "unrated", "low", "medium", "high", "critical"]


class DeviceChange(Body):
    name: Line | None = None
    location: Line | None = None
    criticality: Literal["", "low", "medium", "high", "critical"] | None = None
    protected: Flag | None = None


class Imported(BaseModel):
    added: int
    changed: int
    unchanged: int
    ignored_columns: list[str]


@router.get("/devices", response_model=reply_of("ListDevices"))
def list_devices(
    desk: Viewer, q: Search = "", only: Only = "", page_size: PageSize = 100, page_token: PageToken = ""
) -> dict[str, Any]:
    return desk.ask("ListDevices", search=q, only=only, page_size=page_size, page_token=page_token)


@router.get("/devices.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_devices(desk: Viewer, q: Search = "", only: Only = "") -> Response:
    from wardwatch.console.device_files import written  # Only files wait for Polars to load.

    def pages() -> Iterator[list[dict[str, Any]]]:
        page = None
        while page is None or page["next_page_token"]:
            page = list_devices(desk, q, only, MAX_PAGE, page["next_page_token"] if page else "")
            yield page["devices"]

    saved_as = {"Content-Disposition": f'attachment; filename="devices-{desk.site}.csv"'}
    return Response(written(pages()), media_type="text/csv", headers=saved_as)


def _import(desk: Admin, path: Path) -> dict[str, Any]:
    from wardwatch.console.device_files import changes_in

    changes, ignored = changes_in(path, desk.parts.runtime.settings.max_devices)
    return desk.ask("UpdateDevices", timeout=120, changes=changes) | {"ignored_columns": ignored[:50]}


@router.post("/devices", response_model=Imported, openapi_extra=FILE_BODY, max_body_size=UNBOUNDED)
async def import_devices(desk: Admin, request: Request) -> dict[str, Any]:
    """Takes CSV or xlsx with the column `ip` and any of `name`, `location`, `criticality` and `protected`."""
    with TemporaryDirectory() as folder:
        await receive(request, path := Path(folder, "devices"), IMPORT_MIB)
        return await run_in_threadpool(_import, desk, path)


@router.get("/devices/{ip}", response_model=reply_of("GetDevice"))
def get_device(desk: Viewer, ip: Address) -> dict[str, Any]:
    """With whom it talks to."""
    return desk.ask("GetDevice", ip=ip)


@router.patch("/devices/{ip}", response_model=reply_of("GetDevice"))
def change_device(desk: Analyst, ip: Address, change: DeviceChange) -> dict[str, Any]:
    """Adds the device if it is new. An empty text clears its field. Only an admin may set `protected`."""
    if change.protected is not None:
        desk.person.require(Role.ADMIN, desk.site)
    desk.ask("UpdateDevices", changes=[{"ip": ip, **change.given()}])
    return get_device(desk, ip)


@router.get("/servers", response_model=reply_of("ListServers"))
def list_servers(desk: Viewer) -> dict[str, Any]:
    """The ports that most devices use."""
    return desk.ask("ListServers")
