"""People's changes to the inventory."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.knowledge import inventory
from wardwatch.knowledge.protection import IS_PROTECTED
from wardwatch.knowledge.tables import devices
from wardwatch.runtime import outbox
from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.runtime.tables import now
from wardwatch.traffic.records import UNKNOWN
from wardwatch.v1 import inventory_pb2 as pb
from wardwatch_models.errors import InputError

DEVICES_CHANGED = "devices.changed"  # by, changes: each a `reference`, with what was set
LONGEST_TEXT = 200
_PART = 200  # devices in one query, and in one audited event
_TEXTS = ("name", "location", "criticality")
_NEW: dict[str, Any] = dict.fromkeys((*_TEXTS, "mac", "waived_mac")) | {"protected": True}


def reference(site: str, ip: str) -> str:
    """Stands for a device in the audit trail, which holds no addresses."""
    return hashlib.sha256(f"{site}/{ip}".encode()).hexdigest()[:16]


def checked_criticality(text: str) -> str:
    if text.strip().lower() not in tuple(Severity):
        raise InputError(f"criticality: one of {', '.join(Severity)}")
    return text.strip().lower()


def _wanted(change: pb.DeviceChange) -> dict[str, Any]:
    wanted = {field.name: value for field, value in change.ListFields() if field.name != "ip"}
    for name in wanted.keys() & _TEXTS:
        text = " ".join(wanted[name].split())
        if len(text) > LONGEST_TEXT or "\0" in text:
            raise InputError(f"{name} of {change.ip}: at most {LONGEST_TEXT} characters of text")
        wanted[name] = (checked_criticality(text) if name == "criticality" else text) if text else None
    return wanted


def _parts(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _PART] for start in range(0, len(items), _PART))


def _held(connection: sa.Connection, site: str, addresses: Sequence[bytes]) -> dict[bytes, dict[str, Any]]:
    query = sa.select(devices, IS_PROTECTED.label("protected")).where(devices.c.site == site)
    rows = (row for part in _parts(addresses) for row in connection.execute(query.where(devices.c.address.in_(part))))
    return {row.address: row._asdict() for row in rows}


def _row(held: dict[str, Any], changed: dict[str, Any]) -> dict[str, Any]:
    row = {name: changed.get(name, held[name]) for name in (*_TEXTS, "waived_mac")}
    if "protected" in changed:
        row["waived_mac"] = None if changed["protected"] else held["mac"] or UNKNOWN
    return row


def update(
    connection: sa.Connection, site: str, changes: Sequence[pb.DeviceChange], by: str, limit: int
) -> pb.UpdateDevicesResponse:
    wanted = {inventory.checked_address(change.ip): _wanted(change) for change in changes}
    if len(wanted) < len(changes):
        raise InputError("changes: an address is given twice")
    outbox.lock(connection)
    held = _held(connection, site, addresses := sorted(wanted))
    added = len(wanted) - len(held)
    if added and inventory.count(connection, site) + added > limit:
        raise ExhaustedError(f"ip: the inventory of site {site} holds at most {limit:,} devices")
    rows, audited, moment = [], [], now()
    for address in addresses:
        device = held.get(address, _NEW)
        changed = {name: value for name, value in wanted[address].items() if value != device[name]}
        if changed or device is _NEW:
            rows.append({"address": address, **_row(device, changed)})
            # A name or a location may hold anything, so the trail only says that it changed.
            hidden = dict.fromkeys(changed.keys() & {"name", "location"}, "changed")
            audited.append({"device": reference(site, inventory.ip_of(address)), **changed, **hidden})
    if rows:
        upsert = insert(connection, devices).values(site=site, protocols=0, updated_at=moment, changed_by=by)
        edited = {name: upsert.excluded[name] for name in (*_TEXTS, "waived_mac", "changed_by")}
        connection.execute(upsert.on_conflict_do_update(index_elements=devices.primary_key, set_=edited), rows)
    for part in _parts(audited):
        outbox.publish(connection, DEVICES_CHANGED, site, {"by": by, "changes": part})
    return pb.UpdateDevicesResponse(added=added, changed=len(rows) - added, unchanged=len(wanted) - len(rows))
