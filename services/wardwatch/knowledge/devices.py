"""The inventory's APIs: DeviceService and InventoryService."""

from typing import Any

import sqlalchemy as sa

from wardwatch.knowledge import edits, finding, inventory, links
from wardwatch.knowledge.protection import IS_PROTECTED
from wardwatch.knowledge.tables import devices
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.identity import Role
from wardwatch.runtime.paging import MAX_PAGE, page
from wardwatch.runtime.service import Runtime
from wardwatch.traffic.addresses import mac_text
from wardwatch.traffic.records import TCP, UDP
from wardwatch.v1 import devices_pb2
from wardwatch.v1 import inventory_pb2 as pb
from wardwatch_models.errors import InputError

READERS, EDITORS = (Role.READER, Role.ADMIN, Role.SERVICE), (Role.ADMIN, Role.SERVICE)
_DESCRIBED = sa.select(devices, IS_PROTECTED.label("protected"), finding.IS_LEARNING.label("learning"))
_COPIED = ("first_seen", "last_seen", "criticality", "name", "location", "protected", "learning", "changed_by")


def _message(row: Any) -> devices_pb2.Device:
    return devices_pb2.Device(
        ip=inventory.ip_of(row.address),
        mac=None if row.mac is None else mac_text(row.mac),
        vendor=None if row.mac is None else inventory.vendor_of(row.mac >> 24),
        protocols=inventory.protocols_of(row.protocols),
        **{name: getattr(row, name) for name in _COPIED},
    )


def _port(row: Any) -> dict[str, Any]:
    return {"protocol": {TCP: "tcp", UDP: "udp"}.get(row.protocol, "icmp"), "port": row.port}


def _link(row: Any) -> pb.Link:
    ends: dict[str, Any] = {"client": inventory.ip_of(row.client), "server": inventory.ip_of(row.server)}
    return pb.Link(first_seen=row.first_seen, last_seen=row.last_seen, **ends, **_port(row))


def _device(connection: sa.Connection, site: str, ip: str) -> devices_pb2.Device:
    query = _DESCRIBED.where(devices.c.site == site, devices.c.address == inventory.checked_address(ip))
    if (row := connection.execute(query).first()) is None:
        raise NotFoundError(f"ip: the inventory has no device {ip}")
    return _message(row)


class Devices:
    def __init__(self, runtime: Runtime) -> None:
        self._database = runtime.database
        self._limit = runtime.settings.max_devices

    @allow(*READERS)
    def ListDevices(self, request: devices_pb2.ListDevicesRequest, call: Call) -> devices_pb2.ListDevicesResponse:
        site = call.site(request.site)
        query = _DESCRIBED.where(devices.c.site == site).order_by(devices.c.address)
        if len(request.ips) > MAX_PAGE:
            raise InputError(f"ips: at most {MAX_PAGE:,}")
        if request.ips:
            query = query.where(devices.c.address.in_(map(inventory.checked_address, request.ips)))
        if request.only:
            query = query.where(finding.of_kind(request.only))
        with self._database.read() as connection:
            if request.search.strip():
                query = query.where(finding.matching(connection, site, request.search))
            rows, token = page(
                connection,
                query,
                request,
                after=lambda ip: devices.c.address > inventory.address_of(ip),
                token=lambda row: inventory.ip_of(row.address),
            )
        return devices_pb2.ListDevicesResponse(devices=map(_message, rows), next_page_token=token)

    @allow(*READERS)
    def GetDevice(self, request: pb.GetDeviceRequest, call: Call) -> pb.GetDeviceResponse:
        site = call.site(request.site)
        with self._database.read() as connection:
            device = _device(connection, site, request.ip)
            rows, count = links.of_device(connection, site, inventory.address_of(request.ip))
        return pb.GetDeviceResponse(device=device, links=map(_link, rows), link_count=count)

    @allow(*READERS)
    def CountDevices(self, request: pb.CountDevicesRequest, call: Call) -> pb.CountDevicesResponse:
        kinds = ("learning", "unprotected", "unrated", "critical")
        counts = (sa.func.count().filter(finding.KINDS[kind]).label(kind) for kind in kinds)
        query = sa.select(sa.func.count().label("devices"), *counts).where(devices.c.site == call.site(request.site))
        with self._database.read() as connection:
            return pb.CountDevicesResponse(**connection.execute(query).one()._asdict())

    @allow(*READERS)
    def ListServers(self, request: pb.ListServersRequest, call: Call) -> pb.ListServersResponse:
        with self._database.read() as connection:
            rows = links.servers(connection, call.site(request.site))
        servers = (pb.Server(ip=inventory.ip_of(row.server), clients=row.clients, **_port(row)) for row in rows)
        return pb.ListServersResponse(servers=servers)

    @allow(*EDITORS)
    def UpdateDevices(self, request: pb.UpdateDevicesRequest, call: Call) -> pb.UpdateDevicesResponse:
        site, by = call.site(request.site), acting(call, request.by)
        with self._database.write() as connection:
            return edits.update(connection, site, request.changes, by, self._limit)

    @allow(*EDITORS)
    def SetCriticality(
        self, request: devices_pb2.SetCriticalityRequest, call: Call
    ) -> devices_pb2.SetCriticalityResponse:
        site = call.site(request.site)
        change = pb.DeviceChange(ip=request.ip, criticality=edits.checked_criticality(request.criticality))
        with self._database.write() as connection:
            edits.update(connection, site, [change], acting(call, request.by), self._limit)
            return devices_pb2.SetCriticalityResponse(device=_device(connection, site, request.ip))
