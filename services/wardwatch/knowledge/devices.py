"""The inventory's API."""

from typing import Any

from wardwatch.incident import Severity
from wardwatch.knowledge import inventory
from wardwatch.knowledge.tables import devices
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.identity import Role
from wardwatch.runtime.paging import page
from wardwatch.runtime.service import Runtime
from wardwatch.traffic.addresses import mac_text
from wardwatch.v1 import devices_pb2 as pb
from wardwatch_models.errors import InputError

CRITICALITIES = tuple(Severity)


def _message(row: Any) -> pb.Device:
    return pb.Device(
        ip=inventory.ip_of(row.address),
        mac=None if row.mac is None else mac_text(row.mac),
        vendor=None if row.mac is None else inventory.vendor_of(row.mac >> 24),
        protocols=inventory.protocols_of(row.protocols),
        first_seen=row.first_seen,
        last_seen=row.last_seen,
        criticality=row.criticality,
    )


class Devices:
    def __init__(self, runtime: Runtime) -> None:
        self._database = runtime.database
        self._limit = runtime.settings.max_devices

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListDevices(self, request: pb.ListDevicesRequest, call: Call) -> pb.ListDevicesResponse:
        query = devices.select().filter_by(site=call.site(request.site)).order_by(devices.c.address)
        with self._database.read() as connection:
            rows, token = page(
                connection,
                query,
                request,
                after=lambda ip: devices.c.address > inventory.address_of(ip),
                token=lambda row: inventory.ip_of(row.address),
            )
        return pb.ListDevicesResponse(devices=map(_message, rows), next_page_token=token)

    @allow(Role.ADMIN, Role.SERVICE)
    def SetCriticality(self, request: pb.SetCriticalityRequest, call: Call) -> pb.SetCriticalityResponse:
        site, criticality = call.site(request.site), request.criticality.strip().lower()
        if criticality not in CRITICALITIES:
            raise InputError(f"criticality: one of {', '.join(CRITICALITIES)}")
        try:
            address = inventory.address_of(request.ip)
        except ValueError:
            raise InputError("ip: not an IPv4 or IPv6 address") from None
        with self._database.write() as connection:
            row = inventory.set_criticality(connection, site, address, criticality, self._limit)
        return pb.SetCriticalityResponse(device=_message(row))
