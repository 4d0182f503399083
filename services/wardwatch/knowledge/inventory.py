"""The device inventory in the database."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import netaddr
import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.knowledge.sightings import PROTOCOLS
from wardwatch.knowledge.tables import devices
from wardwatch.runtime.database import insert
from wardwatch.runtime.tables import now
from wardwatch.traffic.addresses import ip_halves, ip_text
from wardwatch.traffic.records import SECOND, UNKNOWN, Records
from wardwatch_models.errors import InputError

LEFT_OUT = Counter("wardwatch_inventory_left_out", "Sightings of new devices for which a site's inventory had no room")


def packed(hi: int, lo: int) -> bytes:
    return (hi << 64 | lo).to_bytes(16)


def address_of(ip: str) -> bytes:
    """Raises ValueError for anything but an address."""
    return packed(*ip_halves(ip))


def checked_address(ip: str) -> bytes:
    try:
        return address_of(ip)
    except ValueError:
        raise InputError(f"ip: {ip[:50]!r} is not an IPv4 or IPv6 address") from None


def ip_of(address: bytes) -> str:
    return ip_text(*divmod(int.from_bytes(address), 1 << 64))


def moment_of(time: int) -> datetime:
    return datetime.fromtimestamp(time // SECOND, UTC)


def widened(old: Any, new: Any) -> dict[str, Any]:
    """The times of a row that has been seen again."""
    return {
        "first_seen": sa.case((old.first_seen < new.first_seen, old.first_seen), else_=new.first_seen),
        "last_seen": sa.case((old.last_seen > new.last_seen, old.last_seen), else_=new.last_seen),
        "updated_at": new.updated_at,
    }


def protocols_of(bits: int) -> list[str]:
    return [name for place, name in enumerate(PROTOCOLS) if bits >> place & 1]


@lru_cache(maxsize=4096)
def vendor_of(prefix: int) -> str:
    """Who registered a MAC's first three bytes with the IEEE."""
    with suppress(netaddr.NotRegisteredError):
        return str(netaddr.OUI(prefix).registration().org)
    return ""


def count(connection: sa.Connection, site: str) -> int:
    return connection.execute(sa.select(sa.func.count()).where(devices.c.site == site)).scalar_one()


def observe(connection: sa.Connection, site: str, sightings: Records, limit: int) -> None:
    """Repeating sightings, in any order, changes nothing. A full inventory keeps its devices and takes no new ones."""
    moment = now()
    rows = [
        {
            "site": site,
            "address": packed(hi, lo),
            "mac": None if mac == UNKNOWN else mac,
            "protocols": protocols,
            "first_seen": moment_of(first),
            "last_seen": moment_of(last),
            "updated_at": moment,
        }
        # In one order on every replica, so that their row locks cannot deadlock.
        for hi, lo, mac, protocols, first, last in sorted(row[1:] for row in sightings.tolist())
    ]
    room = limit - count(connection, site)
    if len(rows) > room:
        known = set(connection.scalars(sa.select(devices.c.address).filter_by(site=site)))
        surplus = set([row["address"] for row in rows if row["address"] not in known][max(room, 0) :])
        rows = [row for row in rows if row["address"] not in surplus]
        LEFT_OUT.inc(len(surplus))
    if not rows:
        return
    statement = insert(connection, devices)
    old, new = devices.c, statement.excluded
    merged = {
        "mac": sa.func.coalesce(sa.case((old.last_seen > new.last_seen, old.mac), else_=new.mac), old.mac, new.mac),
        "protocols": old.protocols.bitwise_or(new.protocols),
        # A waiver given before the MAC was known is for the first one seen.
        "waived_mac": sa.case((old.waived_mac == UNKNOWN, sa.func.coalesce(new.mac, UNKNOWN)), else_=old.waived_mac),
        **widened(old, new),
    }
    connection.execute(statement.on_conflict_do_update(index_elements=["site", "address"], set_=merged), rows)


class Ratings(Mapping[str, str]):
    """A site's criticalities by address, each read when it is asked for: a site may have rated 50,000 devices."""

    def __init__(self, connection: sa.Connection, site: str) -> None:
        self._connection = connection
        self._rated = devices.select().where(devices.c.site == site, devices.c.criticality.is_not(None))

    def __getitem__(self, ip: str) -> str:
        row = self._connection.execute(self._rated.filter_by(address=address_of(ip))).first() if ip else None
        if row is None:
            raise KeyError(ip)
        return row.criticality

    def __iter__(self) -> Iterator[str]:
        return (ip_of(row.address) for row in self._connection.execute(self._rated).all())

    def __len__(self) -> int:
        return sum(1 for _ in self)


def forget(connection: sa.Connection, before: datetime) -> None:
    """Drops the devices not heard of since `before`, unless someone has edited them."""
    unedited = devices.c.criticality.is_(None) & devices.c.changed_by.is_(None)
    connection.execute(devices.delete().where(devices.c.updated_at < before, unedited))
