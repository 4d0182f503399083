"""Devices, and who talks to whom."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Response

from wardwatch.console import queue
from wardwatch.console.api import devices as api
from wardwatch.console.api.fields import Address, PageToken
from wardwatch.console.api.incidents import list_incidents
from wardwatch.console.desk import Viewer
from wardwatch.console.pages.frame import page
from wardwatch.console.pages.triage import devices_in, named_devices

router = APIRouter()


@router.get("/devices")
def devices_page(desk: Viewer, q: api.Search = "", only: api.Only = "", page_token: PageToken = "") -> Response:
    found = api.list_devices(desk, q, only, 50, page_token)
    chosen = {"q": q, "only": only, "page_token": page_token}
    return page(desk, "devices.html", counts=desk.ask("CountDevices"), import_mib=api.IMPORT_MIB, **chosen, **found)


def _peers(links: list[dict[str, Any]], ip: str, own_end: str, other_end: str) -> dict[str, list[dict[str, Any]]]:
    """The links by the address at their other end, the latest first."""
    peers = defaultdict(list)
    for link in sorted(links, key=lambda link: link["last_seen"], reverse=True):
        if link[own_end] == ip:
            peers[link[other_end]].append(link)
    return peers


@router.get("/devices/{ip}")
def device_page(desk: Viewer, ip: Address) -> Response:
    found = api.get_device(desk, ip)
    ip, links = found["device"]["ip"], found["links"]
    clients, servers = _peers(links, ip, "server", "client"), _peers(links, ip, "client", "server")
    incidents = list_incidents(desk, queue.Wanted(q=ip, page_size=10))["incidents"]
    devices = named_devices(desk, [*clients, *servers]) | devices_in(desk, incidents)
    return page(desk, "device.html", clients=clients, servers=servers, incidents=incidents, devices=devices, **found)


@router.get("/network")
def network_page(desk: Viewer) -> Response:
    servers = api.list_servers(desk)["servers"]
    return page(desk, "network.html", servers=servers, devices=named_devices(desk, [one["ip"] for one in servers]))
